#include "node/repair/releaser.h"

#include "node/runtime/async.h"

namespace kindred {
namespace {

constexpr std::size_t kArcsReleasedAtOnce = 4;

}  // namespace

Releaser::Releaser(ShardContext& shard, Store& store, Replica& replica, Throttle& throttle)
    : shard_(shard),
      store_(store),
      replica_(replica),
      throttle_(throttle),
      routine_(shard.loop, shard.log, "releasing", 5 * shard.options.heartbeat_interval,
               [this](Callback<Ok> done) { run(std::move(done)); }) {
  shard_.view.subscribe([this](const ClusterView& before) {
    if (before.config != shard_.view->config) routine_.wake();
  });
}

std::uint64_t Releaser::strays(Arc arc) const {
  const ClusterConfig& config = *shard_.view->config;
  if (config.other || store_.summaries().of(arc, 1, kMaxCopies).keys() == 0) return 0;
  return store_.summaries().of(arc, 1, config.placement.rank(shard_.view->seat, arc)).keys();
}

std::uint64_t Releaser::strays() const {
  std::uint64_t total = 0;
  for (const Arc arc : arcs_of(shard_)) total += strays(arc);
  return total;
}

// The arc's owners that come before this node, up to the first that is down. Keys with no more copies can go.
std::vector<NodeId> Releaser::owners_up(Arc arc) const {
  const ClusterView& view = *shard_.view;
  std::vector<NodeId> owners;
  for (const Seat seat : view.config->placement.layout.owners(arc)) {
    const Member* member = view.config->member(seat);
    if (member == nullptr || member->id == view.self || !view.is_up(member->id)) break;
    owners.push_back(member->id);
  }
  return owners;
}

void Releaser::run(Callback<Ok> done) {
  if (!shard_.view->ready()) return done(Ok{});
  std::vector<Arc> arcs = arcs_of(shard_);
  std::erase_if(arcs, [this](Arc arc) {
    if (strays(arc) == 0) return true;
    const std::size_t up = owners_up(arc).size();
    const bool all = up == shard_.view->config->placement.layout.width();
    return store_.summaries().of(arc, 1, static_cast<std::uint32_t>(all ? kMaxCopies : up)).keys() == 0;
  });
  const auto one_arc = [this, arcs](std::size_t index, Callback<Ok> next) {
    const auto visit = [this, arc = arcs[index]](std::vector<KeyVersion> versions, const Callback<Ok>& visited) {
      release(arc, std::move(versions), visited);
    };
    for_each_version_page(shard_.loop, store_, arcs[index], visit, std::move(next));
  };
  for_each_index(arcs.size(), kArcsReleasedAtOnce, one_arc, std::move(done));
}

void Releaser::release(Arc arc, std::vector<KeyVersion> versions, const Callback<Ok>& done) {
  const std::shared_ptr<const ClusterConfig> config = shard_.view->config;
  const std::vector<NodeId> owners = owners_up(arc);
  const auto copies = [config, arc](const KeyVersion& v) { return config->placement.owners(v.key.bucket, arc).size(); };
  std::erase_if(versions, [&](const KeyVersion& version) { return config->other || copies(version) > owners.size(); });
  const auto strays = std::make_shared<const std::vector<KeyVersion>>(std::move(versions));

  const auto hand_over = [this, arc, owners, strays, copies](std::size_t rank, const Callback<Ok>& next) {
    std::vector<KeyVersion> owned = *strays;
    std::erase_if(owned, [&](const KeyVersion& version) { return copies(version) <= rank; });
    const Sender sender{shard_, store_, throttle_, member_as_destination(shard_, owners[rank], Durability::fsynced)};
    sender.reconcile(arc, std::move(owned), on_success<Sent>(next, [next](const Sent&) { next(Ok{}); }));
  };
  const auto drop = [this, strays, config](std::size_t index) -> Status {
    if (shard_.view->config != config) return Error{ErrorCode::conflict, "the owners have changed"};
    return replica_.drop_copy((*strays)[index].key, (*strays)[index].version.digest);
  };
  for_each_index(owners.size(), owners.size(), hand_over, on_success<Ok>(done, [this, strays, drop, done](Ok) {
                   in_slices(shard_.loop, strays->size(), drop, done);
                 }));
}

}  // namespace kindred
