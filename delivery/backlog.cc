#include "delivery/backlog.h"

#include <algorithm>
#include <utility>

#include "node/runtime/async.h"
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

struct Backlog::Saving {
  std::shared_ptr<HeldBatch> batch;
  bool finished = false;  // When the changes were taken.
  History history;        // The changes, and then what was stored as well.
  VectorClock clock;
  std::vector<JobId> to_archive;
};

std::shared_ptr<HeldBatch> Backlog::hold(BatchId id, const BatchPtr& batch, VectorClock clock, const History* history) {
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

void Backlog::load(const std::shared_ptr<HeldBatch>& batch, Callback<BatchPtr> done) {
  if (batch->gone) return done(BatchPtr());
  if (BatchPtr content = batch->content.lock()) return done(std::move(content));
  if (const auto others = batch->loading.lock()) return others->push_back(std::move(done));
  const auto waiting = std::make_shared<std::vector<Callback<BatchPtr>>>(1, std::move(done));
  batch->loading = waiting;
  ledger_.read<Batch>(batch->id, [this, self = shared_from_this(), batch, waiting](Result<Stored<Batch>> stored) {
    batch->loading.reset();
    Result<BatchPtr> content = stored ? Result<BatchPtr>(nullptr) : stored.error();
    if (stored && stored->record) {
      *content = std::make_shared<const Batch>(*std::move(stored->record));
      batch->content = *content;
      cache_.keep(*content);
    } else if (stored) {
      // It is forgotten and not deleted, so if its owners are merely away, a later survey finds it again.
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

void Backlog::record(const Ticket& ticket, const std::string& source, Event event) {
  HeldBatch& batch = *ticket.batch;
  Trail& trail = batch.unsaved.trails[batch.jobs[ticket.place]];
  if (trail.events.empty()) {
    trail.source = source;
    trail.events.reserve(3);
    trail.events.push_back({.at = batch.taken});
  }
  if (is_final(event.state)) --batch.unfinished;
  event.at = std::max(event.at, trail.events.back().at);  // Clocks differ, and jump.
  trail.events.push_back(std::move(event));
  save_soon(ticket.batch);
}

void Backlog::save_soon(const std::shared_ptr<HeldBatch>& batch) {
  if (!std::exchange(batch->listed, true)) to_save_.push_back(batch);
  if (!saving_) schedule(kSavePause);
}

// One round at a time, so that no batch is saved twice at once.
void Backlog::schedule(Duration delay) {
  saving_ = true;
  ledger_.shard().loop.after(delay, [this, self = shared_from_this()] {
    const std::size_t count = to_save_.size();
    const auto failed = std::make_shared<bool>(false);
    auto one = [this, failed, batches = std::exchange(to_save_, {})](std::size_t index, const Callback<Ok>& next) {
      save(batches[index], [this, failed, next](const Status& saved) {
        if (!saved && !std::exchange(*failed, true)) {
          ledger_.shard().log.debug("the history of jobs for {} will be saved later: {}", ledger_.destination(),
                                    saved.error().message);
        }
        next(Ok{});
      });
    };
    for_each_index(count, kSavesAtOnce, std::move(one), [this, self, failed](const Status&) {
      back_off_ = *failed ? longer_back_off(back_off_) : Duration::zero();
      saving_ = false;
      if (!to_save_.empty()) schedule(std::max(kSavePause, back_off_));
    });
  });
}

void Backlog::save(const std::shared_ptr<HeldBatch>& batch, const Callback<Ok>& done) {
  batch->listed = false;
  if (abandoned_) return done(Ok{});
  const auto saving =
      std::make_shared<Saving>(Saving{batch, batch->unfinished == 0, std::exchange(batch->unsaved, {})});
  for (const auto& [id, trail] : saving->history.trails) {
    if (is_given_up(trail.state())) saving->to_archive.push_back(id);
  }
  const Callback<Ok> ended = [this, saving, done](const Status& saved) {
    if (!saved) {
      saving->batch->unsaved.merge(std::move(saving->history));
      save_soon(saving->batch);
    }
    done(saved);
  };
  const Callback<Ok> archived = on_success<Ok>(ended, [this, saving, ended](Ok) { write_history(saving, ended); });
  if (!std::exchange(batch->has_history, true)) return archive(saving, archived);
  ledger_.read<History>(batch->id, on_success<Stored<History>>(ended, [this, saving, archived](Stored<History> stored) {
                          if (stored.record) saving->history.merge(*std::move(stored.record));
                          saving->clock = std::move(stored.clock);
                          archive(saving, archived);
                        }));
}

void Backlog::archive(const std::shared_ptr<Saving>& saving, const Callback<Ok>& done) {
  if (saving->to_archive.empty()) return done(Ok{});
  load(saving->batch, on_success<BatchPtr>(done, [this, saving, done](const BatchPtr& content) {
         if (!content) {
           // No copy can be made, so the history must not say that there is one.
           for (const JobId id : saving->to_archive) saving->history.trails.erase(id);
           return done(Ok{});
         }
         const auto one = [this, saving, content](std::size_t index, Callback<Ok> next) {
           const JobId id = saving->to_archive[index];
           const Trail& trail = saving->history.trails.at(id);
           if (trail.state() == JobState::succeeded) return next(Ok{});
           const ArchivedJob copy{.job = *std::ranges::find(content->jobs, id, &Job::id), .trail = trail};
           ledger_.write(id, copy, {}, policy_.keep_archived, std::move(next));
         };
         for_each_index(saving->to_archive.size(), kArchiveWritesAtOnce, one, done);
       }));
}

void Backlog::write_history(const std::shared_ptr<Saving>& saving, const Callback<Ok>& done) {
  const Duration keep = policy_.keep_history + (saving->finished ? Duration::zero() : policy_.archive_after);
  ledger_.write(saving->batch->id, saving->history, saving->clock, keep, on_success<Ok>(done, [this, saving, done](Ok) {
                  const HeldBatch& batch = *saving->batch;
                  if (!saving->finished || batch.gone) return done(Ok{});
                  saving->history = {};
                  ledger_.erase<Batch>(batch.id, batch.clock, on_success<Ok>(done, [this, saving, done](Ok) {
                                         forget(*saving->batch);
                                         done(Ok{});
                                       }));
                }));
}

}  // namespace kindred::delivery
