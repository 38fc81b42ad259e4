#include "tools/riak_import/listing.h"

#include <xxhash.h>

#include <algorithm>
#include <deque>

namespace kindred::riak_import {

Status list_repeatedly(std::uint64_t times, const std::function<Status(const Peer::Names&)>& list,
                       const Peer::Names& take) {
  std::deque<std::pair<std::uint64_t, std::uint64_t>> seen;  // Hashes. Those of earlier listings come first, sorted.
  for (std::uint64_t left = times; left > 0; --left) {
    std::ranges::sort(seen);
    const auto is_known = [&seen, left, earlier = std::ssize(seen)](const std::string& name) {
      const XXH128_hash_t hash = XXH3_128bits(name.data(), name.size());
      if (std::binary_search(seen.begin(), seen.begin() + earlier, std::pair(hash.high64, hash.low64))) return true;
      if (left > 1) seen.emplace_back(hash.high64, hash.low64);
      return false;
    };
    Status listed = list([&](std::vector<std::string> names) {
      std::erase_if(names, is_known);
      return take(std::move(names));
    });
    if (!listed) return listed;
  }
  return Ok{};
}

}  // namespace kindred::riak_import
