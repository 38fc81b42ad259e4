#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>

#include "base/time.h"

namespace kindred {

// Holds back some signals so that they can be waited for. Make it before any thread starts, as they inherit this.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers);

  // Empty if none came in time.
  [[nodiscard]] std::optional<int> wait(Duration timeout = std::chrono::hours(24)) const;

  // For a child process, which would otherwise hold them back too.
  void release() const;

 private:
  sigset_t held_{};
};

}  // namespace kindred
