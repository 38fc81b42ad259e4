#include "delivery/queues.h"

#include <algorithm>
#include <utility>

namespace kindred::delivery {

void Queues::add(const std::string& source, QueuedJob queued, std::optional<Instant> due) {
  const Entry queue = queues_.try_emplace(source).first;
  ++jobs_;
  if (queue->second.jobs++ == 0) ++sources_;
  if (due) {
    deferred_.emplace(*due, Turn{queue, std::move(queued)});
  } else {
    queue->second.ready.push_back(std::move(queued));
    schedule(queue);
  }
}

void Queues::schedule(Entry queue) {
  if (!std::exchange(queue->second.listed, true)) turns_.push_back(queue);
}

void Queues::wake(Instant now) {
  while (!deferred_.empty() && deferred_.begin()->first <= now) {
    Turn turn = std::move(deferred_.extract(deferred_.begin()).mapped());
    turn.queue->second.ready.push_front(std::move(turn.queued));  // It has waited longer than those behind it.
    schedule(turn.queue);
  }
  while (!throttled_.empty() && throttled_.begin()->first <= now) {
    turns_.push_back(throttled_.extract(throttled_.begin()).mapped());
  }
}

std::optional<Queues::Turn> Queues::next(Instant now, const Policy& policy) {
  wake(now);
  while (!turns_.empty()) {
    const Entry entry = turns_.front();
    Queue& queue = entry->second;
    turns_.pop_front();
    if (queue.limiter.ready_at() > now) {
      throttled_.emplace(queue.limiter.ready_at(), entry);
    } else if (queue.jobs == 0) {
      queues_.erase(entry);
    } else if (queue.ready.empty() || (policy.source_concurrency > 0 && queue.executing >= policy.source_concurrency)) {
      queue.listed = false;
    } else {
      Turn turn{entry, std::move(queue.ready.front())};
      queue.ready.pop_front();
      queue.limiter.spend(now, policy.source_rate);
      ++queue.executing;
      ++executing_;
      turns_.push_back(entry);
      return turn;
    }
  }
  return std::nullopt;
}

std::optional<Instant> Queues::next_change() const {
  if (throttled_.empty() && deferred_.empty()) return std::nullopt;
  return std::min(throttled_.empty() ? Instant::max() : throttled_.begin()->first,
                  deferred_.empty() ? Instant::max() : deferred_.begin()->first);
}

void Queues::release(Entry queue) {
  --queue->second.executing;
  --executing_;
  schedule(queue);
}

void Queues::forget_job(Entry queue) {
  --jobs_;
  if (--queue->second.jobs == 0) --sources_;
  schedule(queue);
}

void Queues::finish(const Turn& turn) {
  release(turn.queue);
  forget_job(turn.queue);
}

void Queues::defer(Turn turn, Instant due, Instant hold) {
  release(turn.queue);
  turn.queue->second.limiter.hold_until(hold);
  deferred_.emplace(due, std::move(turn));
}

void Queues::remove_if(const std::function<bool(const std::string&, const QueuedJob&)>& take) {
  const auto taken = [&](Entry queue, const QueuedJob& queued) {
    const bool goes = take(queue->first, queued);
    if (goes) forget_job(queue);
    return goes;
  };
  for (auto queue = queues_.begin(); queue != queues_.end(); ++queue) {
    queue->second.ready.remove_if([&](const QueuedJob& queued) { return taken(queue, queued); });
  }
  std::erase_if(deferred_, [&](const auto& entry) { return taken(entry.second.queue, entry.second.queued); });

  // A paused destination never calls next(), which otherwise drops the queues that are left empty.
  for (const Entry queue : std::exchange(turns_, {})) {
    if (queue->second.jobs > 0) {
      turns_.push_back(queue);
    } else {
      queues_.erase(queue);
    }
  }
}

std::uint64_t Queues::jobs_of(const std::string& source) const {
  const auto queue = queues_.find(source);
  return queue == queues_.end() ? 0 : queue->second.jobs;
}

void Queues::describe(Figures& figures, std::size_t longest) const {
  figures.backlog = jobs_;
  figures.executing = executing_;
  figures.awaiting_retry = deferred_.size();
  figures.queues = sources_;
  if (longest == 0) return;
  std::vector<SourceBacklog>& top = figures.longest_queues;
  for (const auto& [source, queue] : queues_) {
    if (queue.jobs == 0 || (top.size() == longest && queue.jobs <= top.back().jobs)) continue;
    top.insert(std::ranges::upper_bound(top, queue.jobs, std::greater(), &SourceBacklog::jobs), {source, queue.jobs});
    if (top.size() > longest) top.pop_back();
  }
}

}  // namespace kindred::delivery
