#pragma once

#include <string>

#include "delivery/courier.h"

// What a receiver is sent, and what its answer's headers mean. Pure.
namespace kindred::delivery {

class RequestWriter {
 public:
  explicit RequestWriter(const Destination& destination);

  [[nodiscard]] std::string write(const Job& job, std::uint32_t attempt, WallTime now) const;

 private:
  std::string head_;  // The lines that all requests share.
  std::string key_;
};

// From seconds or a date. Empty if it is neither.
[[nodiscard]] std::optional<Duration> parse_retry_after(std::string_view value, WallTime now);

}  // namespace kindred::delivery
