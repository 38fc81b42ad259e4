#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <vector>

#include "base/result.h"

namespace kindred {

// Calls `task` with each number below `count`, several at a time. Stops at the first failure.
inline Status for_each_at_once(std::size_t count, const std::function<Status(std::size_t)>& task) {
  constexpr std::size_t kTasksAtOnce = 32;
  std::atomic<std::size_t> next = 0;
  const auto work = [&]() -> Status {
    for (std::size_t number = next++; number < count; number = next++) {
      if (Status done = task(number); !done) {
        next = count;
        return done;
      }
    }
    return Ok{};
  };
  std::vector<std::future<Status>> workers;
  while (workers.size() < std::min(count, kTasksAtOnce)) workers.push_back(std::async(std::launch::async, work));
  Status outcome = Ok{};
  for (auto& worker : workers) {
    if (Status done = worker.get(); !done) outcome = done;
  }
  return outcome;
}

}  // namespace kindred
