#pragma once

#include <vector>

#include "node/repair/settlement.h"

namespace kindred {

// The tombstones that one round of the Reaper tries to remove.
struct Docket {
  std::vector<DeadKey> keys;
  std::vector<bool> doubted;  // One for each key. These stay for a later round.

  // Set by a witness: how old a message may be where it speaks for. Zero if no other cluster is involved.
  Duration foreign_message_age{};
};

// Speaks for the copies that are outside this cluster. The Reaper calls these in order in each round, and may give
// a round up after any of them. Each doubts the keys for which it cannot vouch.
class Witness {
 public:
  virtual ~Witness() = default;

  // The owners there hold the tombstones, fsynced.
  virtual void confirm(Docket& docket, Callback<Ok> done) = 0;

  // The members there hold no stray, and remember each other's marks.
  virtual void testify(Docket& docket, Callback<Ok> done) = 0;

  // Nothing there has changed since, and the tombstones have been removed there.
  virtual void release(Docket& docket, Callback<Ok> done) = 0;
};

}  // namespace kindred
