#include "node/repair/stray_cleaner.h"

namespace kindred {
namespace {

constexpr std::size_t kArcsReleasedAtOnce = 4;

}  // namespace

StrayCleaner::StrayCleaner(ShardContext& shard, Store& store, Replica& replica, Throttle& throttle)
    : shard_(shard),
      store_(store),
      replica_(replica),
      throttle_(throttle),
      job_(shard.loop, shard.log, "releasing", 5 * shard.options.heartbeat_interval, [this] { return run(); }) {
  shard_.view.subscribe([this](const ClusterView& before) {
    if (before.config != shard_.view->config) job_.wake();
  });
}

std::uint64_t StrayCleaner::strays(Arc arc) const {
  const ClusterConfig& config = *shard_.view->config;
  if (config.other || store_.summaries().of(arc, 1, kMaxCopies).keys() == 0) return 0;
  return store_.summaries().of(arc, 1, config.placement.rank(shard_.view->seat, arc)).keys();
}

std::uint64_t StrayCleaner::strays() const {
  std::uint64_t total = 0;
  for (const Arc arc : arcs_of(shard_)) total += strays(arc);
  return total;
}

// The arc's owners that come before this node, up to the first that is down. A stray can be handed over
// only if all of its key's owners are among them.
std::vector<NodeId> StrayCleaner::owners_up(Arc arc) const {
  const ClusterView& view = *shard_.view;
  std::vector<NodeId> owners;
  for (const Seat seat : view.config->placement.layout.owners(arc)) {
    const Member* member = view.config->member(seat);
    if (member == nullptr || member->id == view.self || !view.is_up(member->id)) break;
    owners.push_back(member->id);
  }
  return owners;
}

Async<Ok> StrayCleaner::run() {
  if (!shard_.view->ready()) co_return Ok{};
  std::vector<Arc> arcs = arcs_of(shard_);
  std::erase_if(arcs, [this](Arc arc) {
    if (strays(arc) == 0) return true;
    const std::size_t up = owners_up(arc).size();
    const bool all = up == shard_.view->config->placement.layout.width();
    return store_.summaries().of(arc, 1, static_cast<std::uint32_t>(all ? kMaxCopies : up)).keys() == 0;
  });
  const auto release_arc = [&](std::size_t index) {
    return for_each_version_page(store_, arcs[index], std::bind_front(&StrayCleaner::release, this, arcs[index]));
  };
  co_return co_await for_each_index(arcs.size(), kArcsReleasedAtOnce, release_arc);
}

Async<Ok> StrayCleaner::release(Arc arc, std::vector<KeyVersion> strays) {
  const std::shared_ptr<const ClusterConfig> config = shard_.view->config;
  const std::vector<NodeId> owners = owners_up(arc);
  const auto copies = [&](const KeyVersion& stray) { return config->placement.owners(stray.key.bucket, arc).size(); };
  std::erase_if(strays, [&](const KeyVersion& stray) { return config->other || copies(stray) > owners.size(); });

  const auto send_to_owner = [&](std::size_t rank) {
    std::vector<KeyVersion> owned = strays;
    std::erase_if(owned, [&](const KeyVersion& stray) { return copies(stray) <= rank; });
    return hand_over(owners[rank], arc, std::move(owned));
  };
  co_await for_each_index(owners.size(), owners.size(), send_to_owner);

  const auto drop = [&](std::size_t index) -> Status {
    if (shard_.view->config != config) return Error{ErrorCode::conflict, "the owners have changed"};
    return replica_.drop_copy(strays[index].key, strays[index].version.digest);
  };
  co_return co_await fetching_each(store_, strays.size(), drop);
}

Async<Ok> StrayCleaner::hand_over(NodeId owner, Arc arc, std::vector<KeyVersion> versions) {
  const Sender sender{shard_, store_, throttle_, member_as_destination(shard_, owner, Durability::fsynced)};
  co_await sender.reconcile(arc, std::move(versions));
  co_return Ok{};
}

}  // namespace kindred
