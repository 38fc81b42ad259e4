#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "test/sim/world/cluster.h"
#include "test/sim/world/failure.h"

namespace kindred::sim {

// One run: any number of clusters on one network. Everything in it follows from the seed. Only one may exist at a
// time. The functions that wait run events, so they must not be called from one.
class World {
 public:
  // Longer than anything takes that will ever happen, such as the largest value at the lowest transfer rate.
  static constexpr Duration kPatience = std::chrono::minutes(15);

  explicit World(std::uint64_t seed, bool verbose = false) : scheduler_(seed, verbose), network_(scheduler_) {}

  Scheduler& scheduler() { return scheduler_; }
  Random& random() { return scheduler_.random(); }
  Network& network() { return network_; }

  // Returns once it is founded.
  Cluster& add_cluster(ClusterSpec spec);

  void run_for(Duration span) { scheduler_.run_for(span); }

  // Runs until `obstacle`, which is asked at this interval, names none. Throws Failure with the last that it named if
  // patience runs out.
  void wait(const std::function<std::optional<std::string>()>& obstacle, Duration interval);
  void wait_until(const std::string& what, const std::function<bool()>& condition);

  template <typename T>
  Result<T> await(Machine& machine, Request<T> request, std::size_t shard = 0) {
    const auto answer = std::make_shared<std::optional<Result<T>>>();
    machine.ask(
        std::move(request), [answer](Result<T> result) { *answer = std::move(result); }, shard);
    if (!scheduler_.run_until([&] { return answer->has_value(); }, kPatience)) {
      throw Failure(machine.name() + " never answered a request");
    }
    return std::move(**answer);
  }

  // Counts what happened, by name, to show what runs cover.
  void count(const std::string& what, std::uint64_t times = 1) { counts_[what] += times; }
  [[nodiscard]] const std::map<std::string, std::uint64_t>& counts() const { return counts_; }

 private:
  Scheduler scheduler_;
  Network network_;
  std::deque<Cluster> clusters_;
  std::map<std::string, std::uint64_t> counts_;
};

}  // namespace kindred::sim
