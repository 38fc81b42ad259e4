#include "delivery/backlog.h"

#include <algorithm>
#include <utility>

#include "node/runtime/periodic_job.h"

namespace kindred::delivery {
namespace {

constexpr Duration kSavePause = std::chrono::milliseconds(50);
constexpr std::size_t kSavesAtOnce = 32;
constexpr std::size_t kArchiveWritesAtOnce = 8;

std::uint64_t size_of(const Batch& batch) {
  std::uint64_t bytes = sizeof(Batch);
  for (const Job& job : batch.jobs) bytes += job.size();
  return bytes;
}

}  // namespace

void BatchCache::keep(BatchPtr batch) {
  bytes_ += size_of(*batch);
  batches_.push_back(std::move(batch));
  for (; bytes_ > most_bytes_ && batches_.size() > 1; batches_.pop_front()) bytes_ -= size_of(*batches_.front());
}

HeldBatchPtr Backlog::hold(BatchId id, const BatchPtr& batch, VectorClock clock, const History* history) {
  auto held = std::make_shared<HeldBatch>(HeldBatch{.id = id,
                                                    .taken = batch->taken,
                                                    .bytes = size_of(*batch),
                                                    .clock = std::move(clock),
                                                    .content = batch,
                                                    .has_history = history != nullptr});
  held->jobs.reserve(batch->jobs.size());
  for (const Job& job : batch->jobs) {
    held->jobs.push_back(job.id);
    const bool finished =
        history != nullptr && history->trails.contains(job.id) && is_final(history->trails.at(job.id).state());
    if (!finished) ++held->unfinished;
  }
  cache_.keep(batch);
  bytes_ += held->bytes;
  batches_[id] = held;
  if (held->unfinished == 0) save_soon(held);
  return held;
}

void Backlog::load(const HeldBatchPtr& batch, Callback<BatchPtr> done) {
  if (batch->gone) return done(BatchPtr());
  if (BatchPtr content = batch->content.lock()) return done(std::move(content));
  if (const auto others = batch->loading.lock()) return others->push_back(std::move(done));
  const auto waiting = std::make_shared<std::vector<Callback<BatchPtr>>>(1, std::move(done));
  batch->loading = waiting;
  store_.read<Batch>(batch->id).then([this, self = shared_from_this(), batch, waiting](Result<Stored<Batch>> stored) {
    batch->loading.reset();
    Result<BatchPtr> content = stored ? Result<BatchPtr>(nullptr) : stored.error();
    if (stored && stored->record) {
      *content = std::make_shared<const Batch>(*std::move(stored->record));
      batch->content = *content;
      cache_.keep(*content);
    } else if (stored) {
      // It is forgotten and not deleted, so if its owners are merely away, a later scan finds it again.
      batch->gone = true;
      forget(*batch);
    }
    for (const Callback<BatchPtr>& reply : std::exchange(*waiting, {})) reply(content);
  });
}

void Backlog::forget(const HeldBatch& batch) {
  const auto held = batches_.find(batch.id);
  if (held == batches_.end() || held->second.get() != &batch) return;
  bytes_ -= batch.bytes;
  batches_.erase(held);
}

std::optional<WallTime> Backlog::oldest() const {
  std::optional<WallTime> oldest;
  for (const auto& [id, batch] : batches_) {
    if (batch->unfinished > 0) oldest = std::min(oldest.value_or(batch->taken), batch->taken);
  }
  return oldest;
}

std::optional<WallTime> Backlog::oldest_by_id() const {
  for (const auto& [id, batch] : batches_) {
    if (batch->unfinished > 0) return batch->taken;
  }
  return std::nullopt;
}

void Backlog::record(const QueuedJob& queued, const std::string& source, Event event) {
  HeldBatch& batch = *queued.batch;
  Trail& trail = batch.unsaved.trails[batch.jobs[queued.place]];
  if (trail.events.empty()) {
    trail.source = source;
    trail.events.reserve(3);
    trail.events.push_back({.at = batch.taken});
  }
  if (is_final(event.state)) --batch.unfinished;
  event.at = std::max(event.at, trail.events.back().at);  // Clocks differ, and jump.
  trail.events.push_back(std::move(event));
  save_soon(queued.batch);
}

void Backlog::save_soon(const HeldBatchPtr& batch) {
  if (!std::exchange(batch->listed, true)) to_save_.push_back(batch);
  if (!std::exchange(saving_, true)) save_in_rounds().then([self = shared_from_this()](const Status&) {});
}

// One round at a time, so that no batch is saved twice at once.
Async<Ok> Backlog::save_in_rounds() {
  for (Duration pause = kSavePause; !to_save_.empty(); pause = std::max(kSavePause, back_off_)) {
    co_await sleep_for(store_.shard().loop, pause);
    const std::vector<HeldBatchPtr> batches = std::exchange(to_save_, {});
    Status outcome = Ok{};
    const auto save_one = [&](std::size_t index) { return save(batches[index], outcome); };
    co_await for_each_index(batches.size(), kSavesAtOnce, save_one);
    back_off_ = outcome ? Duration::zero() : longer_back_off(back_off_);
    if (outcome) continue;
    store_.shard().log.debug("the history of jobs for {} will be saved later: {}", store_.destination(),
                             outcome.error().message);
  }
  saving_ = false;
  co_return Ok{};
}

// A failure is noted in `outcome`, and the batch is saved again in the next round.
Async<Ok> Backlog::save(HeldBatchPtr batch, Status& outcome) {
  batch->listed = false;
  if (abandoned_) co_return Ok{};
  History changes = std::exchange(batch->unsaved, {});
  const Status saved = co_await attempt(write(batch, changes));
  if (saved) co_return Ok{};
  outcome = saved;
  batch->unsaved.merge(std::move(changes));
  save_soon(batch);
  co_return Ok{};
}

// Leaves in `changes` what is still to be written.
Async<Ok> Backlog::write(HeldBatchPtr batch, History& changes) {
  const bool finished = batch->unfinished == 0;
  std::vector<JobId> given_up;
  for (const auto& [id, trail] : changes.trails) {
    if (is_given_up(trail.state())) given_up.push_back(id);
  }
  Stored<History> stored;
  if (std::exchange(batch->has_history, true)) stored = co_await store_.read<History>(batch->id);
  if (stored.record) changes.merge(*std::move(stored.record));
  if (!given_up.empty()) co_await archive(batch, changes, given_up);

  const Duration keep = policy_.keep_history + (finished ? Duration::zero() : policy_.archive_after);
  co_await store_.write(batch->id, changes, keep, &stored.clock);
  if (!finished || batch->gone) co_return Ok{};
  changes = {};
  co_await store_.erase<Batch>(batch->id, batch->clock);
  forget(*batch);
  co_return Ok{};
}

Async<Ok> Backlog::archive(HeldBatchPtr batch, History& history, const std::vector<JobId>& given_up) {
  Async<BatchPtr> loading([&](Callback<BatchPtr> done) { load(batch, std::move(done)); });
  const BatchPtr content = co_await std::move(loading);
  if (!content) {
    // No copy can be made, so the history must not say that there is one.
    for (const JobId id : given_up) history.trails.erase(id);
    co_return Ok{};
  }
  const auto copy_one = [&](std::size_t index) {
    const JobId id = given_up[index];
    const Trail& trail = history.trails.at(id);
    if (trail.state() == JobState::succeeded) return ready<Ok>(Ok{});
    const ArchivedJob copy{.job = *std::ranges::find(content->jobs, id, &Job::id), .trail = trail};
    return store_.write(id, copy, policy_.keep_archived);
  };
  co_return co_await for_each_index(given_up.size(), kArchiveWritesAtOnce, copy_one);
}

}  // namespace kindred::delivery
