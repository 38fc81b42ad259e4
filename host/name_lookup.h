#pragma once

#include <future>
#include <optional>

#include "base/address.h"
#include "base/time.h"

namespace kindred {

// The same address with its host as a number: IPv4 if the name has such an address, and otherwise IPv6. It blocks for
// as long as the system's resolver takes.
Result<Address> look_up(const Address& address);

// Follows what one name stands for without ever blocking. Each look-up has a thread of its own, so a slow name delays
// neither another name nor the end of the process.
class NameLookup {
 public:
  explicit NameLookup(Address address);

  // The latest address that was found, which outlasts look-ups that fail. Starts another look-up if one is due.
  const std::optional<Address>& poll(Instant now);

  // Why the last look-up failed. Empty if it did not.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  Address address_;
  std::optional<Address> found_;
  std::string failure_;
  std::future<Result<Address>> under_way_;
  Instant next_lookup_{};
};

}  // namespace kindred
