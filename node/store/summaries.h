#pragma once

#include <vector>

#include "base/result.h"
#include "node/store/object_header.h"
#include "node/store/put_row.h"

namespace kindred {

// Stands for a set of keys. Two replicas whose digests are equal hold the same siblings of the same keys.
struct Summary {
  std::uint64_t digest = 0;  // The keys' digests, combined by exclusive or.
  std::uint64_t live = 0;
  std::uint64_t dead = 0;
  std::uint64_t lost = 0;  // Live keys with a value that could not be read.

  [[nodiscard]] std::uint64_t keys() const { return live + dead; }
  Summary& operator+=(const Summary& other);
};

// A Summary for each arc and group. They change with each write and are committed with it, so neither comparing
// equal replicas nor restarting needs a scan.
class Summaries {
 public:
  // Takes a row of their table, by its name after the table. False if it is malformed.
  bool load(std::string_view name, std::string_view value);

  // These must be followed by save() in the same task.
  void add(Arc arc, const ObjectHeader& header, bool live);
  void remove(Arc arc, const ObjectHeader& header, bool live);
  void save(Arc arc, const PutRow& put);

  // Over the groups with from `fewest` to `most` copies.
  [[nodiscard]] Summary of(Arc arc, std::uint32_t fewest, std::uint32_t most) const;

  // Over the groups that other clusters are sent, with at least `fewest` copies.
  [[nodiscard]] Summary replicated(Arc arc, std::uint32_t fewest) const;

  [[nodiscard]] Summary total() const;

 private:
  struct Entry {
    Group group;
    Summary summary;
    bool changed = false;
  };

  void change(Arc arc, Group group, const Summary& difference);

  std::vector<std::vector<Entry>> arcs_{kArcCount};
};

}  // namespace kindred
