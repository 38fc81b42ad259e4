#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"

namespace kindred {

// Decides how many requests a shard takes in each round, from how long a probe had to wait in the last. Pure.
//
// As in CoDel, a burst or a pause changes nothing: only a queue that stands for a while brings in a quota. The quota
// then shrinks while the wait is above its target, and grows while it is below. It ends when nothing has been refused
// for a while.
class AdmissionQuota {
 public:
  // Counts a request, and says whether to serve it.
  [[nodiscard]] bool admit() { return ++arrived_ <= quota_.value_or(SIZE_MAX); }

  // Whether a round should begin. While all is well, few do.
  [[nodiscard]] bool wants_round() const;
  void begin_round() { arrived_ = 0; }

  // `under_way` counts the requests that were taken and have not been answered.
  void end_round(Duration waited, std::size_t under_way, Instant now);

 private:
  bool queue_stands(Duration waited, std::size_t requests, Instant now);
  void adjust_quota(Duration waited, Instant now);

  std::size_t arrived_ = 0;
  std::optional<std::size_t> quota_;
  std::size_t crowded_rounds_ = 0;  // Less those that were not, since the wait last met its target.
  Duration longest_wait_{};         // Of those rounds.
  Instant crowded_since_{};
  Instant last_refusal_{};
};

}  // namespace kindred
