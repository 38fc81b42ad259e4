#include "node/service/lost_values.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "node/coordinator/coordinator.h"
#include "node/monitor/inspection.h"
#include "node/service/lineage.h"
#include "node/store/sweeps.h"
#include "node/view/view.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::size_t kLostKeysRead = 256;
constexpr std::size_t kLostKeysAtOnce = 8;

Status check_all_owners_answered(const Inspection& inspection) {
  using State = ReplicaVersion::State;
  for (const ReplicaVersion& replica : inspection.replicas) {
    if (replica.state != State::silent && replica.state != State::refilling) continue;
    return Error{ErrorCode::unavailable,
                 fmt::format("{} may have a sound copy of {}, but {}; try again when `kindred status` shows it well",
                             replica.node, describe(inspection.key),
                             replica.state == State::silent ? "does not answer" : "is still refilling")};
  }
  return Ok{};
}

// The object's clock covers the dot of a fallback, so it needs another. That follows from the old one, so that owners
// which accept the same loss at once write the same sibling.
std::vector<Sibling> revived_fallbacks(const Object& object) {
  Object earlier{.siblings = object.fallbacks, .erased = object.erased};
  hide_erased_parts(earlier);
  for (Sibling& sibling : earlier.siblings) {
    const std::string dot = codec::encode(sibling.dot);
    sibling.dot = {ActorId{XXH3_64bits(dot.data(), dot.size())}, 1};
  }
  std::erase_if(earlier.siblings, [&](const Sibling& sibling) { return object.clock.covers(sibling.dot); });
  return std::move(earlier.siblings);
}

// The clock goes on covering the siblings that are taken out, which is how the replicas learn to drop them.
Mutation without_lost_siblings(Object object, WallTime now) {
  std::erase_if(object.siblings, [](const Sibling& sibling) { return sibling.is_lost(); });
  object.put({}, revived_fallbacks(object));
  if (object.has_live_sibling(now)) return Absorb{std::move(object)};
  return Put{.context = std::move(object.clock), .drafts = {Draft{.deleted = true}}};
}

}  // namespace

Error value_is_lost(const ClusterView& view, const ObjectKey& key) {
  std::vector<std::string> down;
  for (const Seat seat : view.config->placement.owners(key.bucket, view.config->arc_of(key))) {
    const Member* owner = view.config->member(seat);
    if (owner != nullptr && !view.is_up(owner->id)) down.push_back(owner->name);
  }
  const std::string owners = down.empty() ? "No owner is down. To go on,"
                                          : fmt::format("{} {} down and may have one. If not,",
                                                        fmt::join(down, " and "), down.size() == 1 ? "is" : "are");
  return {ErrorCode::damaged,
          fmt::format("a value of {} was lost to disk damage, and no owner that answered has a sound copy. {} "
                      "restore the key from a snapshot, replace it with `kindred put`, delete it, or run "
                      "`kindred accept-loss`",
                      describe(key), owners)};
}

Async<Ok> for_each_lost_key(Store& store, std::function<Async<Ok>(const ObjectKey&)> visit) {
  Status outcome = Ok{};
  KeyPage page;
  const auto visit_one = [&](std::size_t index) {
    return Async<Ok>([&, index](const Callback<Ok>& next) {
      visit(page.keys[index]).then([&outcome, next](const Status& visited) {
        if (outcome) outcome = visited;
        next(Ok{});
      });
    });
  };
  do {
    page = co_await read_lost_keys(store, page.next, kLostKeysRead);
    co_await for_each_index(page.keys.size(), kLostKeysAtOnce, visit_one);
  } while (!page.next.empty());
  co_return outcome;
}

Async<bool> accept_lost_value(ShardContext& shard, Coordinator& coordinator, ObjectKey key) {
  Async<Inspection> inspecting([&](Callback<Inspection> done) { inspect_key(shard, key, std::move(done)); });
  Inspection inspection = co_await std::move(inspecting);
  if (!inspection.merged.has_lost_sibling()) co_return false;
  co_await check_all_owners_answered(inspection);
  WriteRequest request{.key = std::move(key),
                       .mutation = without_lost_siblings(std::move(inspection.merged), shard.earliest_time()),
                       .quorum = {.w = kMaxCopies}};
  Async<WriteResult> writing(
      [&](Callback<WriteResult> done) { coordinator.write(std::move(request), std::move(done)); });
  co_await std::move(writing);
  co_return true;
}

Async<std::uint64_t> accept_lost_values(ShardContext& shard, Store& store, Coordinator& coordinator) {
  std::uint64_t accepted = 0;
  const auto accept = [&](const ObjectKey& key) {
    return Async<Ok>([&, key](const Callback<Ok>& done) {
      accept_lost_value(shard, coordinator, key).then(on_success<bool>(done, [&accepted, done](bool was_lost) {
        if (was_lost) ++accepted;
        done(Ok{});
      }));
    });
  };
  co_await for_each_lost_key(store, accept);
  co_return accepted;
}

}  // namespace kindred
