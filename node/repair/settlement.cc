#include "node/repair/settlement.h"

#include "node/peer/async_call.h"
#include "node/peer/control_messages.h"

namespace kindred {
namespace {

using Positions = std::vector<std::uint32_t>;

Async<Positions> confirm(Store& store, ConfirmTombstones request) {
  const auto is_held = [&](std::size_t index, const OpenCopy& copy) {
    return copy.header && !copy.stored.live && copy.header->version.digest == request.keys[index].digest;
  };
  co_return co_await find_unlike(store, request.keys, is_held);
}

Async<Ok> remove_tombstones(Store& store, Replica& replica, RemoveTombstones request) {
  co_await store.after_fetches();  // An older value may be among them.
  const auto drop = [&](std::size_t index) {
    return replica.drop_tombstones(request.keys[index].key, request.keys[index].dots);
  };
  co_await fetching_each(store, request.keys.size(), drop);
  co_return co_await store.until_durable(Durability::configured);
}

void report_strays(ShardContext& shard, Store& store, const StrayCleaner& stray_cleaner, const Reindexer& reindexer,
                   bool salvaging, const Callback<StrayReport>& reply) {
  if (store.halted()) return reply(*store.halted());
  // Old values may yet be merged in, from a store that was set aside or a disk that comes back. As long as no round
  // has raised the removal mark, salvage knows that none of them was deleted without trace.
  if (salvaging || !store.state().possibly_lost.empty() || store.has_unfilled_arcs()) {
    return reply(Error{ErrorCode::conflict, "keys are missing, and may come back"});
  }
  if (shard.view->config->phase != MovePhase::none || !reindexer.groups_are_right()) {
    return reply(Error{ErrorCode::conflict, "keys are moving"});
  }
  store.change_state([](StoreState& next) { ++next.epoch; });
  StrayReport report{.epoch = store.state().epoch, .max_message_age = max_message_age(shard.options)};
  for (const Arc arc : arcs_of(shard)) {
    if (stray_cleaner.strays(arc) > 0) report.unclean.insert(arc);
  }
  store.when_durable(Durability::fsynced, then_say(std::move(report), reply));
}

enum class Heard { from_own_records, from_members };

void check_epoch(ShardContext& shard, Store& store, Heard heard) {
  if (store.halted() || !is_behind(*shard.view, shard.view->self, shard.index, store.state().epoch)) return;
  const std::string why = "a store is missing, or is older than the members remember and may hold deleted values";
  // If the node's own records show it, only the store is old. It keeps its id, since the same may have happened to
  // every member that could admit it under another.
  if (heard == Heard::from_own_records || shard.view->config->members.size() == 1) return store.set_aside(why);
  store.halt({ErrorCode::unavailable, shard.options.name + " is starting afresh: " + why});
  shard.rpc.call({shard.view->self, 0}, StartAfresh{why}, [](const Status&) {});
}

}  // namespace

Async<Positions> find_unlike(Store& store, const std::vector<DeadKey>& keys,
                             std::function<bool(std::size_t, const OpenCopy&)> is_as_expected) {
  Positions unlike;
  const std::uint64_t rewinds = store.rewinds();
  const auto look = [&](std::size_t index) -> Status {
    const Result<OpenCopy> copy = store.open_copy(keys[index].key, Detail::outline);
    if (!copy) return copy.error();
    if (!is_as_expected(index, *copy)) unlike.push_back(static_cast<std::uint32_t>(index));
    return Ok{};
  };
  co_await fetching_each(store, keys.size(), look);
  if (store.rewinds() != rewinds) co_return Error{ErrorCode::unavailable, "the store has just lost writes"};
  co_await store.until_durable(Durability::fsynced);
  co_return unlike;
}

StrayReport& StrayReport::operator+=(const StrayReport& other) {
  unclean.merge(other.unclean);
  max_message_age = std::max(max_message_age, other.max_message_age);
  return *this;
}

SettingKey epoch_setting(NodeId node, std::uint32_t shard) {
  return {"mark", std::to_string(static_cast<std::uint64_t>(node)), std::to_string(shard)};
}

bool is_behind(const ClusterView& view, NodeId node, std::uint32_t shard, std::uint64_t epoch) {
  return view.settings->at(epoch_setting(node, shard)).stamp > epoch;
}

Async<StrayReport> collect_stray_reports(ShardContext& shard, Settings also) {
  const std::shared_ptr<const ClusterConfig> config = shard.view->config;
  const std::vector<Target> shards = shards_of_members(*config);
  const std::vector<Result<StrayReport>> reports = co_await call_each(shard.rpc, shards, ReportStrays{});

  StrayReport sum;
  SpreadSettings epochs{std::move(also)};
  for (std::size_t index = 0; index < shards.size(); ++index) {
    if (!reports[index]) co_return reports[index].error();
    epochs.settings.entries[epoch_setting(shards[index].node, shards[index].slot)] = {reports[index]->epoch, ""};
    sum += *reports[index];
  }
  const auto tell = [&](std::size_t index) { return async_call(shard.rpc, {config->members[index].id, 0}, epochs); };
  co_await for_each_index(config->members.size(), config->members.size(), tell);
  co_return sum;
}

std::vector<OwnerPart> split_by_owner(const ClusterConfig& config, const std::vector<DeadKey>& keys,
                                      const std::vector<std::size_t>& chosen) {
  std::map<Target, std::vector<std::size_t>> positions;
  for (const std::size_t index : chosen) {
    const Arc arc = config.arc_of(keys[index].key);
    for (const Seat seat : config.placement.owners(keys[index].key.bucket, arc)) {
      const Member& owner = *config.member(seat);
      positions[{owner.id, arc % owner.shards}].push_back(index);
    }
  }
  std::vector<OwnerPart> parts;
  for (auto& [owner, owned] : positions) parts.push_back({owner, std::move(owned)});
  return parts;
}

void serve_settlement(ShardContext& shard, Store& store, Replica& replica, const StrayCleaner& stray_cleaner,
                      const Reindexer& reindexer, std::function<bool()> is_salvaging) {
  shard.rpc.serve<ConfirmTombstones>([&](NodeId, ConfirmTombstones request, Callback<Positions> reply) {
    confirm(store, std::move(request)).then(std::move(reply));
  });
  shard.rpc.serve<ReportStrays>(
      [&, is_salvaging = std::move(is_salvaging)](NodeId, ReportStrays, const Callback<StrayReport>& reply) {
        // A copy that has arrived, and waits for the disk, may become a stray.
        store.after_fetches().then([&, reply](const Status&) {
          report_strays(shard, store, stray_cleaner, reindexer, is_salvaging(), reply);
        });
      });
  shard.rpc.serve<RemoveTombstones>([&](NodeId, RemoveTombstones request, Callback<Ok> reply) {
    remove_tombstones(store, replica, std::move(request)).then(std::move(reply));
  });
  check_epoch(shard, store, Heard::from_own_records);
  shard.view.subscribe([&](const ClusterView& before) {
    if (before.settings != shard.view->settings) check_epoch(shard, store, Heard::from_members);
  });
}

}  // namespace kindred
