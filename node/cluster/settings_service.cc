#include "node/cluster/settings_service.h"

#include "base/text.h"
#include "node/peer/rpc.h"
#include "node/view/addresses.h"
#include "node/view/stored_properties.h"

namespace kindred {
namespace {

constexpr Duration kWaitForCopies = std::chrono::seconds(2);

Result<ClusterConfig> with_type_changed(ClusterConfig config, const ChangeType& request) {
  const std::string name = "bucket type " + quote(request.name);
  const bool exists = request.name == kDefaultType || config.active_type(request.name) != nullptr;
  if (!request.type) {
    if (config.active_type(request.name) == nullptr)
      return Error{ErrorCode::unknown_type, "there is no " + name + " to delete"};
    config.types[request.name].deleted = true;
    return config;
  }
  if (exists) return Error{ErrorCode::conflict, name + " exists already"};
  const auto earlier = config.types.find(request.name);
  if (earlier == config.types.end()) {
    // It has no keys yet, so its number of copies needs no move.
    for (Placement* placement : {&config.placement, config.other ? &*config.other : nullptr}) {
      if (placement != nullptr && request.copies != kDefaultCopies)
        placement->copies.overrides[{request.name, ""}] = request.copies;
    }
  } else if (earlier->second.placement_prefix != request.type->placement_prefix) {
    return Error{ErrorCode::conflict, fmt::format("a deleted {} had placement_prefix {}; use that or another name",
                                                  name, earlier->second.placement_prefix)};
  }
  BucketType& type = config.types[request.name] = *request.type;
  type.created_in = config.version + 1;
  if (request.copies != kDefaultCopies) type.initial["n_val"] = std::to_string(request.copies);
  return config;
}

}  // namespace

SettingsService::SettingsService(ShardContext& shard, NodeRecords& records, ClusterState& state, Agreement& agreement)
    : shard_(shard), records_(records), state_(state) {
  Rpc& rpc = shard_.rpc;
  rpc.serve<SpreadSettings>(
      [this](NodeId, const SpreadSettings& request, const Callback<Ok>& reply) { receive(request.settings, reply); });
  rpc.serve<ChangeSettings>(
      [this](NodeId, const ChangeSettings& request, const Callback<Ok>& reply) { change(request.changes, reply); });
  rpc.serve<ChangeType>([this, &agreement](NodeId, const ChangeType& request, const Callback<Ok>& reply) {
    agreement.propose({[request](const ClusterConfig& config) { return with_type_changed(config, request); }},
                      on_success<Ok>(reply, [this, reply](Ok) { spread({}, reply); }));
  });
  rpc.serve<StartAfresh>([this](NodeId from, const StartAfresh& request, const Callback<Ok>& reply) {
    if (from == shard_.view->self) records_.retire(request.why);
    reply(Ok{});
  });
  shard_.view.subscribe([this](const ClusterView& before) {
    const bool changed = !before.ready() || before.settings != shard_.view->settings;
    if (changed && shard_.view->ready()) shard_.loop.post([this] { announce_self(); });
  });
}

void SettingsService::announce_self() {
  const ClusterView& view = *shard_.view;
  const Addresses addresses{shard_.options.peer_address, shard_.options.pb_address, shard_.options.http_address};
  if (!view.ready() || addresses_of(view, *view.config->member(view.self)) == addresses) return;
  change({announce_addresses(view.self, addresses)}, [](const Status&) {});  // If this fails, gossip carries it.
}

void SettingsService::receive(const Settings& settings, const Callback<Ok>& done) {
  state_.merge(settings);
  const auto ping = [this](std::size_t shard, Callback<Ok> next) {
    shard_.rpc.call({shard_.view->self, static_cast<std::uint32_t>(shard)}, Ping{}, std::move(next));
  };
  records_.when_durable(on_success<Ok>(
      done, [this, ping, done](Ok) { for_each_index(shard_.shard_count, shard_.shard_count, ping, done); }));
}

void SettingsService::spread(const Settings& settings, Callback<Ok> done) {
  const std::vector<NodeId> members = shard_.view->up;
  const auto tell = [this, members, request = SpreadSettings{settings}](std::size_t index, const Callback<Ok>& next) {
    shard_.rpc.call({members[index], 0}, request,
                    [next, own = members[index] == shard_.view->self](const Status& status) {
                      next(own ? status : Status(Ok{}));  // Gossip carries it to a member that failed.
                    });
  };
  for_each_index(members.size(), members.size(), tell, std::move(done));
}

void SettingsService::change(const std::vector<SettingChange>& changes, const Callback<Ok>& done) {
  const auto now = static_cast<std::uint64_t>(shard_.latest_time().time_since_epoch().count());
  const CopyCounts before = wanted_copies(*shard_.view);
  Settings stamped;
  for (const SettingChange& change : changes) {
    const auto held = shard_.view->settings->entries.find(change.key);
    const std::uint64_t seen = held == shard_.view->settings->entries.end() ? 0 : held->second.stamp;
    stamped.entries[change.key] = {std::max(now, seen + 1), change.value};
  }
  state_.merge(stamped);
  const bool moves = wanted_copies(*shard_.view) != before;
  spread(stamped, moves ? on_success<Ok>(done, [this, done](Ok) { await_copies(done); }) : done);
}

// For a bucket that is empty or small, the new number of copies is then in force when the caller writes.
void SettingsService::await_copies(const Callback<Ok>& done) {
  const auto check = [this, deadline = shard_.loop.now() + kWaitForCopies](const Callback<Next>& next) {
    const ClusterConfig& config = *shard_.view->config;
    const bool in_force = !config.other && config.placement.copies == wanted_copies(*shard_.view);
    if (in_force || shard_.loop.now() >= deadline) return next(Next::stop);
    shard_.loop.after(std::chrono::milliseconds(10), [next] { next(Next::again); });
  };
  repeat(shard_.loop, check, on_success<Ok>(done, [this, done](Ok) { spread({}, done); }));
}

}  // namespace kindred
