#include "server/descriptor_shares.h"

#include <unistd.h>

#include <algorithm>

namespace kindred {

DescriptorShares share_descriptors(std::uint64_t stores, std::uint64_t loops) {
  constexpr std::uint64_t kForEachStore = 1536;  // Up to 500 tables, and about a thousand log files.
  constexpr std::uint64_t kForOutgoing = 512;    // A loop's connections to peers and to the receivers of deliveries.
  constexpr std::uint64_t kMostPeers = 4096;     // For each loop, since each loop of a peer connects.
  const auto limit = static_cast<std::uint64_t>(::sysconf(_SC_OPEN_MAX));
  const std::uint64_t wanted = kForEachStore * stores + kForOutgoing * loops;
  const std::uint64_t kept = std::min(wanted, limit * 5 / 8);
  const std::uint64_t peers = std::min(kMostPeers * loops, limit / 8);
  return {.limit = limit, .peers = peers, .clients = limit - kept - peers, .advised_limit = 2 * wanted};
}

}  // namespace kindred
