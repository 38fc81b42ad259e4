#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "base/time.h"

namespace kindred {

// Lets each source guess at each user's password a few times at once, and then only now and then. Counting the two
// together keeps a client with a stale password from locking out its neighbours, or its user elsewhere. Pure.
class LoginLimiter {
 public:
  static constexpr int kBurst = 5;
  static constexpr Duration kInterval = std::chrono::seconds(2);

  struct Guesser {
    std::string source;
    std::string user;

    auto operator<=>(const Guesser&) const = default;
  };

  [[nodiscard]] bool allows(const Guesser& guesser, Instant now) const;

  // Guesses at names that nobody has are not counted while the table is large, so a flood of them displaces nothing.
  void count(const Guesser& guesser, bool user_exists, Instant now);
  void forgive(const Guesser& guesser) { paid_off_.erase(guesser); }

  [[nodiscard]] std::size_t size() const { return paid_off_.size(); }

 private:
  std::map<Guesser, Instant> paid_off_;  // When each is as if it had never guessed.
  Instant next_sweep_;
};

}  // namespace kindred
