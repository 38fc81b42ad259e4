#include "test/sim/world/scheduler.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "test/sim/world/failure.h"

namespace kindred::sim {

void Scheduler::at(Duration when, Owner owner, Task task) {
  push({.when = when, .order = ++events_added_, .owner = owner, .task = std::move(task)});
}

void Scheduler::push(Event event) {
  heap_.push_back(std::move(event));
  std::push_heap(heap_.begin(), heap_.end(), std::greater{});
}

bool Scheduler::step(Duration deadline) {
  if (heap_.empty() || heap_.front().when > deadline) {
    now_ = deadline;
    return false;
  }
  std::pop_heap(heap_.begin(), heap_.end(), std::greater{});
  Event event = std::move(heap_.back());
  heap_.pop_back();
  if (const auto paused = paused_.find(event.owner); paused != paused_.end()) {
    paused->second.push_back(std::move(event));
    return true;
  }
  now_ = std::max(now_, event.when);
  ++events_run_;
  fingerprint_ = fingerprint_ * 31 + event.order + now_.count();
  current_owner_ = event.owner;
  event.task();
  current_owner_ = Owner::world;
  if (!failure_.empty()) throw Failure(std::exchange(failure_, {}));
  return true;
}

void Scheduler::fail_after_event(std::string why) {
  if (failure_.empty()) failure_ = std::move(why);
}

void Scheduler::run_for(Duration span) {
  const Duration deadline = now_ + span;
  while (step(deadline)) {
  }
}

bool Scheduler::run_until(const std::function<bool()>& condition, Duration limit) {
  const Duration deadline = now_ + limit;
  while (!condition()) {
    if (!step(deadline)) return condition();
  }
  return true;
}

void Scheduler::cancel(Owner owner) {
  resume(owner);
  const auto theirs = std::partition(heap_.begin(), heap_.end(), [&](const Event& e) { return e.owner != owner; });
  // A task's destructor may add events, so the heap must be whole by then.
  const std::vector<Event> dropped(std::make_move_iterator(theirs), std::make_move_iterator(heap_.end()));
  heap_.erase(theirs, heap_.end());
  std::make_heap(heap_.begin(), heap_.end(), std::greater{});
}

void Scheduler::resume(Owner owner) {
  auto paused = paused_.extract(owner);
  if (!paused) return;
  for (Event& event : paused.mapped()) push(std::move(event));
}

void Scheduler::witness(std::string_view bytes) {
  fingerprint_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), fingerprint_);
}

void Scheduler::note(std::string_view who, std::string_view line) const {
  if (!verbose_) return;
  fmt::print("{:11.6f} {:<8} {}\n", std::chrono::duration<double>(now_).count(), who, line);
  std::fflush(stdout);  // The next event may crash.
}

}  // namespace kindred::sim
