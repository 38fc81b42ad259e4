#include "node/repair/reaper.h"

#include <algorithm>

#include "node/peer/async_call.h"
#include "node/store/sweeps.h"

namespace kindred {
namespace {

constexpr std::size_t kPageKeys = 256;

}  // namespace

Reaper::Reaper(ShardContext& shard, Store& store, Throttle& throttle)
    : shard_(shard),
      store_(store),
      throttle_(throttle),
      message_age_(max_message_age(shard.options)),
      job_(shard.loop, shard.log, "tombstone removal",
           std::max(shard.options.tombstone_grace / 4, shard.options.heartbeat_interval),
           [this] { return run_round(); }) {
  shard_.view.subscribe([this](const ClusterView& before) {
    interrupted_ = interrupted_ || !shard_.view->all_up();
    // A clock that was ahead may have indexed live keys as expired. A round reindexes them.
    const bool went_back = before.time.earliest - shard_.view->time.earliest > std::chrono::seconds(5);
    if (went_back || (shard_.view->ready() && !before.ready())) job_.wake();
  });
}

Async<Ok> Reaper::run_round() {
  const bool quiet = shard_.view->ready() && shard_.view->all_up() && shard_.view->config->phase == MovePhase::none;
  if (!quiet || store_.summaries().total().dead == 0) co_return Ok{};
  interrupted_ = false;
  Round round{shard_.view->config};
  co_await collect(round);

  // Every owner holds the tombstones, fsynced.
  if (co_await can_go_on(round)) co_await ask_remote(round, &RemoteSettlement::confirm);
  if (co_await can_go_on(round)) co_await confirm(round);
  // Messages that carry an older value have arrived, or are too old to be accepted.
  if (co_await can_go_on(round)) co_await wait_out_messages(round);
  // No member holds a stray in their arcs, and all remember each store's epoch, by which a rollback is recognised.
  if (co_await can_go_on(round)) co_await check_strays(round);
  if (co_await can_go_on(round)) co_await ask_remote(round, &RemoteSettlement::report_strays);
  // The same for what former holders of strays had sent.
  if (co_await can_go_on(round)) co_await wait_out_messages(round);
  // Linked clusters remove the tombstones first, and then the owners here.
  if (co_await can_go_on(round)) co_await ask_remote(round, &RemoteSettlement::release);
  if (co_await can_go_on(round)) co_await remove(round);

  if (!position_.empty()) job_.wake();
  co_return Ok{};
}

Result<bool> Reaper::can_go_on(const Round& round) const {
  if (shard_.view->config != round.config) return Error{ErrorCode::conflict, "the cluster has changed"};
  // An owner that restarted may have been rolled back since it confirmed, and no epoch would show that yet.
  if (interrupted_) return Error{ErrorCode::unavailable, "a member has been down"};
  return std::find(round.batch.deferred.begin(), round.batch.deferred.end(), false) != round.batch.deferred.end();
}

// Takes tombstones that are older than the grace period, as many as fit in a share of the memory.
Async<Ok> Reaper::collect(Round& round) {
  std::size_t bytes = 0;
  do {
    TombstonePage page = co_await read_tombstones(store_, position_, 4 * kPageKeys);
    const WallTime now = shard_.earliest_time();
    for (StoredTombstone& tombstone : page.tombstones) {
      const ObjectKey& key = tombstone.key;
      // It was indexed by a clock that has since been put back, so it may not have expired after all.
      if (tombstone.since > now) co_await store_.fetching<Ok>(std::bind_front(&Store::reindex, &store_, key));
      if (now - tombstone.since < shard_.options.tombstone_grace) continue;
      if (round.config->placement.rank(shard_.view->seat, round.config->arc_of(key)) != 0) continue;
      bytes += sizeof(DeadKey) + key.bucket.type.size() + key.bucket.name.size() + key.name.size();
      round.batch.keys.push_back({std::move(tombstone.key), tombstone.digest});
    }
    position_ = std::move(page.next);
  } while (!position_.empty() && bytes <= shard_.options.memory_bytes / shard_.store_count / 32);
  round.batch.deferred.assign(round.batch.keys.size(), false);
  co_return Ok{};
}

Async<Ok> Reaper::ask_remote(Round& round, RemoteStep step) {
  if (remote_ == nullptr) return ready<Ok>(Ok{});
  return Async<Ok>([this, &round, step](Callback<Ok> done) { (remote_->*step)(round.batch, std::move(done)); });
}

Async<Ok> Reaper::with_owners(Round& round, std::function<Async<Ok>(Target, std::vector<std::size_t>)> visit) {
  const TombstoneBatch& batch = round.batch;
  for (std::size_t first = 0; first < batch.keys.size(); first += kPageKeys) {
    if (shard_.view->config != round.config) co_return Error{ErrorCode::conflict, "the cluster has changed"};
    std::vector<std::size_t> chosen;
    for (std::size_t index = first; index < std::min(batch.keys.size(), first + kPageKeys); ++index) {
      if (!batch.deferred[index]) chosen.push_back(index);
    }
    const std::vector<OwnerPart> parts = split_by_owner(*round.config, batch.keys, chosen);
    co_await for_each_index(parts.size(), parts.size(),
                            [&](std::size_t part) { return visit(parts[part].owner, parts[part].positions); });
  }
  co_return Ok{};
}

Async<Ok> Reaper::confirm(Round& round) {
  return with_owners(round, std::bind_front(&Reaper::confirm_with, this, std::ref(round)));
}

// An owner that lacks a tombstone is sent it, to be confirmed in a later round.
Async<Ok> Reaper::confirm_with(Round& round, Target owner, std::vector<std::size_t> positions) {
  ConfirmTombstones request;
  for (const std::size_t index : positions) request.keys.push_back(round.batch.keys[index]);
  const std::vector<std::uint32_t> lacking = co_await async_call(shard_.rpc, owner, std::move(request));
  std::vector<ObjectKey> keys;
  for (const std::uint32_t position : lacking) {
    if (position >= positions.size()) continue;
    round.batch.deferred[positions[position]] = true;
    keys.push_back(round.batch.keys[positions[position]].key);
  }
  const Sender sender{shard_, store_, throttle_, member_as_destination(shard_, owner.node)};
  co_await sender.push(std::move(keys));
  co_return Ok{};
}

// A coordinator may go on sending a value for one message age, and the message may then take another.
Async<Ok> Reaper::wait_out_messages(const Round& round) {
  const Duration remote_age = round.batch.remote_message_age;
  if (round.config->members.size() == 1 && remote_age == Duration::zero()) return ready<Ok>(Ok{});
  return sleep_for(shard_.loop, 2 * std::max(message_age_, remote_age) + kLongestHold);
}

Async<Ok> Reaper::check_strays(Round& round) {
  const Settings nothing_else;
  const StrayReport report = co_await collect_stray_reports(shard_, nothing_else);
  if (report.max_message_age > message_age_) {
    message_age_ = report.max_message_age;
    co_return Error{ErrorCode::conflict, "a member accepts older messages than were waited for"};
  }
  TombstoneBatch& batch = round.batch;
  for (std::size_t index = 0; index < batch.keys.size(); ++index) {
    if (report.unclean.contains(round.config->arc_of(batch.keys[index].key))) batch.deferred[index] = true;
  }
  co_return Ok{};
}

Async<Ok> Reaper::remove(Round& round) {
  return with_owners(round, std::bind_front(&Reaper::remove_at, this, std::ref(round)));
}

// Owners are told the dots, so that one which has merged a new write meanwhile drops just the tombstones beside it.
Async<Ok> Reaper::remove_at(Round& round, Target owner, std::vector<std::size_t> positions) {
  RemoveTombstones request;
  const auto add = [&](std::size_t index) -> Status {
    const DeadKey& dead = round.batch.keys[positions[index]];
    const Result<OpenCopy> copy = store_.open_copy(dead.key, Detail::outline);
    if (!copy) return copy.error();
    if (!copy->header || copy->header->version.digest != dead.digest) return Ok{};
    SettledKey& settled = request.keys.emplace_back(SettledKey{dead.key});
    for (const Sibling& sibling : copy->object.siblings) settled.dots.push_back(sibling.dot);
    return Ok{};
  };
  co_await fetching_each(store_, positions.size(), add);
  co_return co_await async_call(shard_.rpc, owner, std::move(request));
}

}  // namespace kindred
