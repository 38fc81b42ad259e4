#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "base/time.h"

namespace kindred {

// A token bucket of login attempts for each pair of source address and user name. Counting by the pair keeps a client
// with a stale password from locking out other users at its address, or its own user at other addresses. Pure.
class LoginLimiter {
 public:
  static constexpr int kBurst = 5;
  static constexpr Duration kInterval = std::chrono::seconds(2);

  struct Client {
    std::string source;
    std::string user;

    auto operator<=>(const Client&) const = default;
  };

  [[nodiscard]] bool allows(const Client& client, Instant now) const;

  // Guesses at names that nobody has are not counted while the table is large, so a flood of them displaces nothing.
  void count(const Client& client, bool user_exists, Instant now);
  void forgive(const Client& client) { full_at_.erase(client); }

  [[nodiscard]] std::size_t size() const { return full_at_.size(); }

 private:
  std::map<Client, Instant> full_at_;  // When each bucket is full again.
  Instant next_sweep_;
};

}  // namespace kindred
