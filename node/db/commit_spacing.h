#pragma once

#include <cstddef>

#include "base/time.h"

namespace kindred {

// Decides how long a commit waits for more writes to join it. Pure.
//
// A disk that is given more fsyncs than it may take, as on many virtual machines, pauses for far longer than one takes.
// So after a slow commit the next ones start further apart, and the disk gets fewer. Commits that all take about as
// long are not held back, and nor are those of a lone writer.
class CommitSpacing {
 public:
  void note_commit(Instant began, Instant ended, std::size_t writes);

  // When a commit for which this many writes wait may start.
  [[nodiscard]] Instant earliest_start(std::size_t writes) const;

 private:
  Instant last_began_{};
  std::size_t last_writes_ = 0;

  // These two fade with time.
  std::chrono::duration<double> longest_{};
  double most_writes_ = 0;
};

}  // namespace kindred
