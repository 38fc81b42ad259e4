#include "delivery/dispatcher.h"

#include <algorithm>
#include <utility>

namespace kindred::delivery {
namespace {

// Timers cannot be cancelled, so long ones would pile up behind short ones.
constexpr Duration kLongestSleep = std::chrono::seconds(5);

// For a job whose payload the store cannot give just now.
constexpr Duration kLoadAgain = std::chrono::seconds(1);

// How long one answer's Retry-After may hold up its source's other jobs.
constexpr Duration kLongestSourceHold = std::chrono::minutes(1);

// Archiving a job costs a write, so many more at once would hold up the loop.
constexpr std::uint64_t kMostArchivedAtOnce = 20'000;

// Never more than the whole wait, even if the driver that chose it had its clock ahead.
Duration wait_left(const Event& failure, WallTime now) {
  return failure.retry_at.value_or(failure.at) - std::max(now, failure.at);
}

}  // namespace

Dispatcher::Dispatcher(JobStore store, Courier& courier, BatchCache& cache)
    : store_(std::move(store)),
      loop_(store_.shard().loop),
      courier_(courier),
      backlog_(std::make_shared<Backlog>(store_, cache)) {}

void Dispatcher::configure(Destination destination, Mode mode) {
  if (!channel_ || destination != destination_) channel_ = courier_.open(destination);
  destination_ = std::move(destination);
  backlog_->set_policy(policy());
  const bool was_paused = std::exchange(paused_, mode != Mode::active);
  if (was_paused && !paused_) ramp_.begin_again(loop_.now());
  dispatch();
}

void Dispatcher::retire(bool removed) {
  retired_ = true;
  channel_.reset();
  if (removed) backlog_->abandon();
}

void Dispatcher::enqueue(BatchId id, const BatchPtr& batch, VectorClock clock, const History* history) {
  if (retired_ || backlog_->holds(id)) return;
  const std::shared_ptr<HeldBatch> held = backlog_->hold(id, batch, std::move(clock), history);
  for (std::uint32_t place = 0; place < batch->jobs.size(); ++place) {
    const Job& job = batch->jobs[place];
    const Trail* trail = history != nullptr && history->trails.contains(job.id) ? &history->trails.at(job.id) : nullptr;
    if (trail != nullptr && is_final(trail->state())) continue;
    std::optional<Instant> due;
    if (trail != nullptr && trail->state() == JobState::executing) ++counters_.possible_duplicates;
    if (trail != nullptr && trail->state() == JobState::awaiting_retry) {
      due = loop_.now() + wait_left(trail->events.back(), store_.shard().latest_time());
    }
    if (history != nullptr) ++counters_.taken_over;
    queues_.add(job.source, {held, place, trail != nullptr ? trail->attempts() : 0}, due);
  }
  oldest_ = std::min(oldest_, batch->taken);
  schedule_archiving();
  dispatch();
}

void Dispatcher::dispatch() {
  if (retired_ || paused_ || std::exchange(dispatching_, true)) return;
  const Instant now = loop_.now();
  while (queues_.executing() < policy().concurrency && !queues_.empty()) {
    if (limiter_.ready_at() > now) {
      dispatch_at(limiter_.ready_at());
      break;
    }
    std::optional<Queues::Turn> turn = queues_.next(now, policy());
    if (!turn) {
      if (const std::optional<Instant> change = queues_.next_change()) dispatch_at(*change);
      break;
    }
    const std::uint64_t ramp = ramp_.allowance(now);
    limiter_.spend(now, ramp > 0 && policy().rate > 0 ? std::min(ramp, policy().rate) : std::max(ramp, policy().rate));
    backlog_->load(turn->queued.batch, [self = shared_from_this(), turn = *turn](const Result<BatchPtr>& batch) {
      self->attempt(turn, batch);
    });
  }
  dispatching_ = false;
}

void Dispatcher::dispatch_at(Instant time) {
  time = std::min(time, loop_.now() + kLongestSleep);
  if (time >= alarm_) return;
  alarm_ = time;
  loop_.after(time - loop_.now(), [weak = weak_from_this(), time] {
    const std::shared_ptr<Dispatcher> self = weak.lock();
    if (!self || self->alarm_ != time) return;
    self->alarm_ = Instant::max();
    self->dispatch();
  });
}

void Dispatcher::attempt(Queues::Turn turn, const Result<BatchPtr>& batch) {
  if (!batch || retired_ || paused_) {
    queues_.defer(std::move(turn), loop_.now() + (batch ? Duration::zero() : kLoadAgain));
    return dispatch();
  }
  if (!*batch) {
    queues_.finish(turn);
    return dispatch();
  }
  const std::uint32_t number = ++turn.queued.attempts;
  const Job& job = (*batch)->jobs.at(turn.queued.place);
  ++counters_.attempts;
  backlog_->record(turn.queued, turn.source(), {store_.shard().latest_time(), number, JobState::executing});
  channel_->post(job, number, [self = shared_from_this(), turn = std::move(turn)](const Result<Answer>& answer) {
    self->record_answer(turn, answer);
  });
}

void Dispatcher::record_answer(Queues::Turn turn, const Result<Answer>& answer) {
  Event event{store_.shard().latest_time(), turn.queued.attempts,
              answer ? state_after(answer->status) : JobState::awaiting_retry};
  if (answer) {
    event.status = answer->status;
  } else {
    event.problem = answer.error().message;
    if (answer.error().code != ErrorCode::unavailable) ++counters_.possible_duplicates;
  }
  if (event.state != JobState::succeeded) last_failure_ = answer ? fmt::format("HTTP {}", event.status) : event.problem;

  const bool was_healthy = ramp_.allowance(loop_.now()) == 0;
  ramp_.record(loop_.now(), is_final(event.state));
  if (was_healthy && ramp_.allowance(loop_.now()) > 0) {
    store_.shard().log.warning("destination {} is failing, and is sent less: {}", destination_.name, last_failure_);
  }
  if (is_final(event.state)) {
    ++(event.state == JobState::succeeded ? counters_.succeeded : counters_.discarded);
    backlog_->record(turn.queued, turn.source(), std::move(event));
    queues_.finish(turn);
  } else {
    retry_later(std::move(turn), std::move(event), answer ? answer->retry_after : std::nullopt);
  }
  dispatch();
}

void Dispatcher::retry_later(Queues::Turn turn, Event event, std::optional<Duration> asked_for) {
  const Duration least = std::clamp(asked_for.value_or(Duration::zero()), Duration::zero(), policy().archive_after);
  const Duration wait = std::max(least, back_off(policy(), event.attempt, loop_.random()));
  ++counters_.failed;
  event.retry_at = event.at + wait;
  backlog_->record(turn.queued, turn.source(), std::move(event));
  const Instant now = loop_.now();
  queues_.defer(std::move(turn), now + wait, asked_for ? now + std::min(least, kLongestSourceHold) : Instant());
}

void Dispatcher::schedule_archiving() {
  if (retired_ || queues_.jobs() == 0 || std::exchange(archiving_scheduled_, true)) return;
  loop_.after(std::min(policy().archive_after / 8, kLongestSleep), [weak = weak_from_this()] {
    const std::shared_ptr<Dispatcher> self = weak.lock();
    if (!self || self->retired_) return;
    self->archiving_scheduled_ = false;
    self->archive_overdue();
    self->schedule_archiving();
  });
}

// A job that is executing has its answer first, and is archived at a later check.
void Dispatcher::archive_overdue() {
  const WallTime now = store_.shard().latest_time();
  const WallTime limit = store_.shard().earliest_time() - policy().archive_after;
  if (oldest_ > limit) return;
  const std::uint64_t before = counters_.archived;
  queues_.remove_if([&](const std::string& source, const QueuedJob& queued) {
    if (queued.batch->taken > limit || counters_.archived - before >= kMostArchivedAtOnce) return false;
    ++counters_.archived;
    backlog_->record(queued, source, {now, queued.attempts, JobState::archived});
    return true;
  });
  oldest_ = backlog_->oldest().value_or(WallTime::max());
  if (counters_.archived == before) return;
  store_.shard().log.warning("archived {} jobs for destination {}; `kindred delivery replay` sends them again",
                             counters_.archived - before, destination_.name);
}

Figures Dispatcher::figures(std::size_t longest_queues) {
  Figures figures{.backlog_bytes = backlog_->bytes(),
                  .ramp_rate = ramp_.allowance(loop_.now()),
                  .last_failure = last_failure_,
                  .counters = counters_,
                  .failing = queues_.jobs() > 0 && ramp_.failing()};
  queues_.describe(figures, longest_queues);
  if (const std::optional<WallTime> oldest = backlog_->oldest_by_id()) {
    figures.oldest = std::max(store_.shard().earliest_time() - *oldest, Duration::zero());
  }
  return figures;
}

}  // namespace kindred::delivery
