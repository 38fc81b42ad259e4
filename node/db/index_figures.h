#pragma once

#include <array>

namespace kindred {

// What LevelDB says of itself. It gives sizes in whole MiB, and times in whole seconds.
struct IndexFigures {
  struct Level {
    double files = 0;
    double mebibytes = 0;
    double compaction_seconds = 0;
    double compaction_read_mebibytes = 0;
    double compaction_written_mebibytes = 0;
  };

  std::array<Level, 7> levels;
  double memory_bytes = 0;
};

}  // namespace kindred
