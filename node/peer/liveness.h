#pragma once

#include <algorithm>

#include "node/peer/frame.h"

namespace kindred {

// What the stamps of one peer's frames show: which run of it this is, and whether frames still make the round trip.
struct Liveness {
  enum class Run { same, earlier, later };

  ClockReading theirs;  // The latest heard, to be echoed.
  Instant echoed{};     // The latest of ours that has come back.
  std::uint32_t silent_beats = 0;

  // Takes note of a fresh stamp, unless it is a late one from an earlier run.
  Run hear(const Stamp& stamp) {
    const bool same_run = stamp.sent.run == theirs.run;
    if (!same_run && theirs.run != 0 && stamp.echo.time <= echoed) return Run::earlier;
    theirs = {stamp.sent.run, same_run ? std::max(theirs.time, stamp.sent.time) : stamp.sent.time};
    if (stamp.echo.time > echoed) {
      echoed = stamp.echo.time;
      silent_beats = 0;
    }
    return same_run ? Run::same : Run::later;
  }
};

}  // namespace kindred
