#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "mdc_repl/snapshot/entry.h"
#include "mdc_repl/snapshot/segment.h"

namespace kindred::snapshot {

inline constexpr std::string_view kManifestName = "manifest.json";

// Says what a snapshot is and which files make it up. It is written last.
struct Manifest {
  static constexpr std::uint64_t kFormat = 1;

  std::string id;  // When it began, in UTC, but above every earlier id in its folder.
  std::string cluster;
  std::uint64_t objects = 0;                // Keys with a live sibling.
  std::uint64_t tombstones = 0;             // Keys without.
  std::vector<std::string> absent_members;  // Down or refilling for some of the time.
  SegmentSeal catalog;
  std::vector<SegmentSeal> segments;
  bool behind = false;     // Its cluster had not caught up with the one that replicates to it.
  std::uint64_t lost = 0;  // Those of `objects` that had lost a value to disk damage.
  bool partial = false;    // Its cluster may have lost keys.

  static Result<Manifest> read(const std::string& folder);

  // Fsyncs the file, but not the folder.
  Status write(const std::string& folder) const;

  // Without the list of files.
  [[nodiscard]] Json::Object summary() const;

  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] bool is_complete() const { return absent_members.empty() && !behind && lost == 0 && !partial; }
  [[nodiscard]] Gaps gaps() const { return {{absent_members.begin(), absent_members.end()}, partial}; }
};

}  // namespace kindred::snapshot
