#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "node/runtime/loop.h"
#include "test/sim/world/random.h"

namespace kindred::sim {

// Whose event it is. Each run of a node has a number of its own.
enum class Owner : std::uint32_t { world = 0 };

// The simulation's only source of time, order and chance. Events run one at a time and take no time.
class Scheduler {
 public:
  // With `verbose`, note() prints to standard output.
  Scheduler(std::uint64_t seed, bool verbose) : random_(seed), verbose_(verbose) {}

  // Since the world began.
  [[nodiscard]] Duration now() const { return now_; }

  // What a correct wall clock shows.
  [[nodiscard]] WallTime wall_time() const { return WallTime(std::chrono::seconds(1'800'000'000)) + now_; }

  Random& random() { return random_; }

  // Events of the same moment run in the order in which they were added.
  void at(Duration when, Owner owner, Task task);
  void after(Duration delay, Task task) { at(now_ + delay, Owner::world, std::move(task)); }

  // These two must not be called from an event.
  void run_for(Duration span);
  [[nodiscard]] bool run_until(const std::function<bool()>& condition, Duration limit);

  Owner new_owner() { return Owner{++owners_}; }
  void cancel(Owner owner);
  void pause(Owner owner) { paused_[owner]; }
  void resume(Owner owner);

  // Of the event that is running.
  [[nodiscard]] Owner current_owner() const { return current_owner_; }

  // Throws Failure once the running event has ended. It is for callers that an exception must not pass through.
  void fail_after_event(std::string why);

  // Sums up all that has happened, so that two runs can be compared.
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }
  void witness(std::string_view bytes);
  [[nodiscard]] std::uint64_t events_run() const { return events_run_; }

  void note(std::string_view who, std::string_view line) const;

 private:
  struct Event {
    Duration when;
    std::uint64_t order;
    Owner owner;
    Task task;

    bool operator>(const Event& other) const { return when != other.when ? when > other.when : order > other.order; }
  };

  void push(Event event);

  // False if no event is due by `deadline`, which has then come.
  bool step(Duration deadline);

  Random random_;
  bool verbose_;
  Duration now_{};
  std::vector<Event> heap_;
  std::map<Owner, std::vector<Event>> paused_;  // With the events that fell due meanwhile.
  std::uint32_t owners_ = 0;
  Owner current_owner_ = Owner::world;
  std::string failure_;
  std::uint64_t events_added_ = 0;
  std::uint64_t events_run_ = 0;
  std::uint64_t fingerprint_ = 0;
};

}  // namespace kindred::sim
