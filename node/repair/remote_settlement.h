#pragma once

#include <vector>

#include "node/repair/settlement.h"

namespace kindred {

// The tombstones that one round of the Reaper tries to remove.
struct TombstoneBatch {
  std::vector<DeadKey> keys;
  std::vector<bool> deferred;  // One for each key. These stay for a later round.

  // The oldest message that the linked clusters accept. Zero if there is none.
  Duration remote_message_age{};
};

// Takes the Reaper's steps in the clusters that are linked to this one. The Reaper calls these in order in each round,
// and may give a round up after any of them. Each defers the keys for which its condition does not hold.
class RemoteSettlement {
 public:
  virtual ~RemoteSettlement() = default;

  // The owners there hold the tombstones, fsynced.
  virtual void confirm(TombstoneBatch& batch, Callback<Ok> done) = 0;

  // The members there hold no stray, and remember each other's epochs.
  virtual void report_strays(TombstoneBatch& batch, Callback<Ok> done) = 0;

  // Nothing there has changed since, and the tombstones have been removed there.
  virtual void release(TombstoneBatch& batch, Callback<Ok> done) = 0;
};

}  // namespace kindred
