#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace kindred {

// Keeps the connections to the peer port within a number, by their descriptors. Peers send frames as soon as they
// connect, so the one to go is the oldest that has sent none, which may be the newcomer.
class InboundLimit {
 public:
  explicit InboundLimit(std::size_t most) : most_(most) {}

  // Gives the connection to end, if there are too many now.
  [[nodiscard]] std::optional<int> opened(int descriptor);
  void closed(int descriptor);

  // While this is false, heard_from() need not be called.
  [[nodiscard]] bool any_silent() const { return !silent_.empty(); }
  void heard_from(int descriptor);

 private:
  std::size_t most_;
  std::uint64_t opened_ = 0;
  std::unordered_map<int, std::uint64_t> silent_;  // With the order in which they were opened.
  std::unordered_set<int> heard_;
};

}  // namespace kindred
