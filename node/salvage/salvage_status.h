#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kindred {

struct SalvageStatus {
  std::uint64_t stores = 0;       // Set aside, and still to be salvaged.
  std::uint64_t copies_read = 0;  // From those, so far.
  std::uint64_t quarantined = 0;
  std::vector<std::string> obstacles;  // What the salvage waits for, in plain words.
  std::vector<std::string> foreign;    // Folders of stores that belong to another cluster, and are left alone.
};

}  // namespace kindred
