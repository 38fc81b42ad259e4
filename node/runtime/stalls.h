#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace kindred {

// A time in which something that requests depend on kept them waiting.
struct Stall {
  std::string_view cause;  // A literal, such as "a commit to the disk".
  Instant ended;
  Duration took{};
};

inline constexpr std::string_view kWaitingForLoop = "waiting for the event loop";

// The latest stalls of one loop, from which a slow request is explained.
class Stalls {
 public:
  // Short ones are ignored, so it costs next to nothing to report every wait.
  void note(std::string_view cause, Instant began, Instant ended) {
    if (ended - began >= kShortest) keep({cause, ended, ended - began});
  }

  void on_stall(std::function<void(const Stall&)> listener) { listener_ = std::move(listener); }

  // The longest of each cause that ended after `start`, longest first: "a commit to the disk took 41 ms, ...".
  [[nodiscard]] std::string describe_since(Instant start) const;

 private:
  static constexpr Duration kShortest = std::chrono::milliseconds(2);

  void keep(Stall stall);

  std::deque<Stall> latest_;
  std::function<void(const Stall&)> listener_;
};

[[nodiscard]] std::string describe(const Stall& stall);

}  // namespace kindred
