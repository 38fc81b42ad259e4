#include "delivery/admin.h"

#include "base/json.h"
#include "base/text.h"
#include "delivery/archive_counts.h"
#include "delivery/messages.h"
#include "node/cluster/changes.h"
#include "node/peer/rpc.h"
#include "node/view/stored_properties.h"

namespace kindred::delivery {
namespace {

constexpr std::size_t kMostDestinations = 1000;
constexpr std::uint32_t kLongestQueuesShown = 20;
constexpr Duration kDescribeTimeout = std::chrono::seconds(2);

// A batch stays in the store for a moment after its last job has ended.
constexpr Duration kWaitForBatchDeletes = std::chrono::milliseconds(300);

Status check_not_removing(const ClusterView& view, const std::string& name) {
  if (mode_of(*view.settings, name) != Mode::removing) return Ok{};
  return Error{ErrorCode::conflict,
               fmt::format("destination {} is being removed; `kindred delivery remove {}` finishes that", name, name)};
}

Status check_unused(const ClusterView& view, const std::string& name) {
  const std::string property(kDestinationProperty);
  const std::string json = Json(name).dump();
  const auto refusal = [&](const std::string& user) {
    return Error{ErrorCode::conflict,
                 fmt::format(R"({} sends its writes to destination {}; set its {} to "" first)", user, name, property)};
  };
  for (const auto& [type, record] : view.config->types) {
    if (!record.deleted && stored_properties(view, type)[property] == json)
      return refusal("bucket type " + quote(type));
  }
  // The rest of each key is a type, its incarnation, a bucket and a property.
  for (const auto& [key, value] : view.settings->below({"bucket"})) {
    if (key.size() != 4 || key[3] != property || value != json) continue;
    const BucketId bucket{key[0], key[2]};
    const bool exists = bucket.type == kDefaultType || view.config->active_type(bucket.type) != nullptr;
    if (exists && stored_properties(view, bucket)[property] == json) return refusal(describe(bucket));
  }
  return Ok{};
}

// A job may be on two nodes only. If both were down, a removal would neither see it nor delete it.
Status check_every_job_is_reachable(const ClusterView& view, const std::string& name) {
  const std::size_t down = view.config->members.size() - view.up.size();
  if (down < 2) return Ok{};
  return Error{ErrorCode::unavailable,
               fmt::format("{} members are down, and may hold jobs of destination {}; remove it when they are back, "
                           "and pause it meanwhile",
                           down, name)};
}

// Fails if the store holds such a record. The driver is not asked, since it may not have found all jobs yet.
template <typename Record>
Async<Ok> check_none(const JobStore& store, const char* kind) {
  const Error refusal{ErrorCode::conflict,
                      fmt::format("destination {} has {} jobs; --force deletes them", store.destination(), kind)};
  return store.for_each<Record>([refusal](JobId) { return ready<Ok>(refusal); });
}

Async<Ok> check_no_jobs(const JobStore& store) {
  co_await check_none<Batch>(store, "unfinished");
  co_return co_await check_none<ArchivedJob>(store, "archived");
}

template <typename Record>
Async<Ok> erase(const JobStore& store, JobId id) {
  const Stored<Record> stored = co_await store.read<Record>(id);
  co_return co_await store.erase<Record>(id, stored.clock);
}

template <typename Record>
Async<Ok> erase_all(const JobStore& store) {
  return store.for_each<Record>([&store](JobId id) { return erase<Record>(store, id); });
}

Async<Ok> change_settings(ShardContext& shard, const std::vector<SettingChange>& changes) {
  return Async<Ok>([&shard, changes](Callback<Ok> done) { change_settings(shard, changes, std::move(done)); });
}

void describe_with(ShardContext& shard, const std::string& name, std::uint32_t longest_queues,
                   Callback<DestinationStatus> done) {
  const ClusterView& view = *shard.view;
  const Result<Destination> destination = find_destination(*view.settings, name);
  if (!destination) return done(destination.error());
  DestinationStatus status{.name = name,
                           .origin = destination->endpoint.origin(),
                           .signs = !destination->secret.empty(),
                           .policy = destination->policy,
                           .mode = mode_of(*view.settings, name)};
  for (const auto& [header, value] : destination->headers) status.header_names.push_back(header);
  const Status kept = check_not_removing(view, name);
  const Result<Target> driver = kept ? driver_of(view, name) : kept.error();
  if (!driver) {
    status.problem = driver.error().message;
    return done(std::move(status));
  }
  status.driver = view.name_of(driver->node);
  auto answered = [status = std::move(status), done = std::move(done)](Result<Figures> figures) mutable {
    if (figures) {
      status.figures = *std::move(figures);
    } else {
      status.problem = figures.error().message;
    }
    done(std::move(status));
  };
  shard.rpc.call(*driver, Describe{name, longest_queues}, std::move(answered), kDescribeTimeout);
}

// Completes a status that has only its name. A failure becomes its `problem`.
Async<Ok> fill_in(ShardContext& shard, DestinationStatus& status) {
  Async<DestinationStatus> asking([&](const auto& done) { describe_with(shard, status.name, 0, done); });
  const Result<DestinationStatus> found = co_await attempt(std::move(asking));
  status = found ? *found : DestinationStatus{.name = status.name, .problem = found.error().message};
  co_return Ok{};
}

}  // namespace

void define_destination(ShardContext& shard, Destination destination, Callback<Ok> done) {
  const SettingsTable& settings = *shard.view->settings;
  if (Status valid = check_destination(destination); !valid) return done(valid);
  if (Status kept = check_not_removing(*shard.view, destination.name); !kept) return done(kept);
  const Result<Destination> existing = find_destination(settings, destination.name);
  if (!existing && destination_names(settings).size() >= kMostDestinations) {
    return done(Error{ErrorCode::too_large, fmt::format("a cluster may have {} destinations", kMostDestinations)});
  }
  destination.salt = existing ? existing->salt : shard.loop.random();
  change_settings(shard, {{definition_setting(destination.name), codec::encode(destination)}}, std::move(done));
}

Async<Ok> change_destination(ShardContext& shard, std::string name, DefinitionChange change) {
  // A node that is cut off may hold an old definition, or none, and would write that over the present one.
  co_await driver_of(*shard.view, name);
  const Result<Destination> present = find_destination(*shard.view->settings, name);
  if (!present && present.error().code != ErrorCode::not_found) co_return present.error();
  const Result<Destination> changed = change(present ? std::optional(*present) : std::nullopt);
  if (!changed) co_return changed.error();
  co_return co_await Async<Ok>([&](Callback<Ok> done) { define_destination(shard, *changed, std::move(done)); });
}

Async<Ok> set_paused(ShardContext& shard, std::string name, bool paused) {
  co_await find_destination(*shard.view->settings, name);
  co_await check_not_removing(*shard.view, name);
  std::vector<SettingChange> change{{mode_setting(name)}};
  if (paused) change[0].value = name_of(Mode::paused);
  co_return co_await change_settings(shard, change);
}

Async<Ok> remove_destination(JobStore store, bool force) {
  ShardContext& shard = store.shard();
  const std::string& name = store.destination();
  co_await find_destination(*shard.view->settings, name);
  co_await check_unused(*shard.view, name);
  co_await check_every_job_is_reachable(*shard.view, name);
  const SettingKey mode = mode_setting(name);
  const std::vector<SettingChange> stop_intake{{mode, std::string(name_of(Mode::removing))}};
  if (force) {
    co_await change_settings(shard, stop_intake);
  } else {
    co_await sleep_for(shard.loop, kWaitForBatchDeletes);
    co_await check_no_jobs(store);
    std::vector<SettingChange> undo{{mode}};
    if (const std::string* former = shard.view->settings->find(mode)) undo[0].value = *former;
    // Jobs are taken until the mode has changed, so only a check after that can show that there are none.
    Status empty = co_await attempt(change_settings(shard, stop_intake));
    if (empty) empty = co_await attempt(check_no_jobs(store));
    if (!empty) {
      co_await change_settings(shard, undo);
      co_return empty;
    }
  }
  // The definition goes last, so that status still lists an interrupted removal. Histories expire by themselves.
  co_await erase_all<Batch>(store);
  co_await erase_all<ArchivedJob>(store);
  const std::vector<SettingChange> forget{{definition_setting(name), {}}, {mode, {}}};
  co_return co_await change_settings(shard, forget);
}

void describe_destination(ShardContext& shard, const std::string& name, Callback<DestinationStatus> done) {
  describe_with(shard, name, kLongestQueuesShown, std::move(done));
}

Async<Statuses> list_destinations(JobStore store, Driven driven) {
  ShardContext& shard = store.shard();
  Statuses all;
  for (const std::string& name : destination_names(*shard.view->settings)) {
    const Result<Target> driver = driver_of(*shard.view, name);
    if (driven == Driven::anywhere || (driver && driver->node == shard.view->self)) all.push_back({.name = name});
  }
  const auto describe_one = [&](std::size_t index) { return fill_in(shard, all[index]); };
  co_await for_each_index(all.size(), all.size(), describe_one);
  co_return co_await count_archives(store, std::move(all));
}

}  // namespace kindred::delivery
