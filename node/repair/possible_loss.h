#pragma once

#include "node/peer/envelope.h"
#include "node/store/store.h"

// Keeps StoreState::possibly_lost. ArcTransfer puts an arc there when no source had all of its keys. It leaves when
// salvage brings the keys back, when another owner turns out to have them, or when an operator accepts the loss.
namespace kindred {

// For which arcs does the shard have every key?
struct GetSureArcs {
  static constexpr MessageKind kKind{100};
  using Reply = ArcsByCopies;
};

// Says that the shard has been sent all that it should hold of these arcs, by a store that had every key.
// ErrorCode::conflict while one of them is still being filled, or if the configuration is another by now.
// The answer comes once all that the shard holds is fsynced.
struct RecoverArcs {
  static constexpr MessageKind kKind{101};
  using Reply = Ok;

  ArcsByCopies arcs;
  std::uint64_t config_version = 0;
};

// Of this shard's arcs, those that its node owns.
[[nodiscard]] ArcsByCopies owned_arcs(const ShardContext& shard);

// Takes these arcs out of those that may be lost.
void vouch_for(Store& store, const ArcsByCopies& arcs);

// Follows a change of configuration. A loss stays with keys whose n_val changes, and leaves a former owner.
void move_possible_loss(const ShardContext& shard, Store& store, const ClusterConfig& before);

}  // namespace kindred
