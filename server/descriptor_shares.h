#pragma once

#include <cstdint>

namespace kindred {

// How the process's limit on open files is divided, so that connections cannot take the descriptors that the stores
// need for their tables and log files.
struct DescriptorShares {
  std::uint64_t limit = 0;
  std::uint64_t peers = 0;  // Connections to the peer port.
  std::uint64_t clients =
      0;  // Their descriptors' numbers stay below this, and so share the range with whatever is open.
  std::uint64_t advised_limit = 0;  // Under a lower one, the stores' share is less than large stores need.
};

[[nodiscard]] DescriptorShares share_descriptors(std::uint64_t stores, std::uint64_t loops);

}  // namespace kindred
