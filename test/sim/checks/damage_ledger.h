#pragma once

#include <map>
#include <string>
#include <string_view>

#include "test/sim/world/machine.h"

namespace kindred::sim {

// Which keys the damage to each machine's log may have cost, judged from the bytes alone. It relies on two facts: each
// state of an object is in a log file after its key's name, and nothing but the log is needed to find it again.
class DamageLedger {
 public:
  // Keys must be named with this, then digits, and then a dot.
  static constexpr std::string_view kKeyPrefix = "key#";

  struct Extent {
    std::size_t machines = 0;  // On which the key's entries may have been harmed.
    bool noticeable = true;    // False if one of them cannot tell the damage from what a power cut leaves.
  };

  explicit DamageLedger(const Scheduler& scheduler) : scheduler_(scheduler) {}

  // `before` is what the file held until these bytes of it were harmed.
  void note(Machine& machine, const std::string& file, std::string_view before, Disk::Range harmed);

  // Of the damage that was done at `since` or later.
  [[nodiscard]] Extent extent(const std::string& key, Duration since) const;

 private:
  // When each was last harmed.
  struct Harm {
    std::map<std::string, Duration, std::less<>> keys;
    std::optional<Duration> commits;
    std::optional<Duration> checkpoint;
  };

  const Scheduler& scheduler_;
  std::map<Machine*, Harm> harms_;
};

}  // namespace kindred::sim
