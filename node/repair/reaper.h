#pragma once

#include <map>

#include "node/peer/rpc.h"
#include "node/repair/settlement.h"
#include "node/runtime/async.h"

namespace kindred {

// Removes the tombstones of the arcs whose first owner is this shard, once nothing could bring back what they
// replaced. It works only while every member is up and nothing moves, so an outage costs disk space and no more.
//
// A round takes tombstones that are older than the grace period, and then:
//  1. has every owner confirm that it holds them fsynced;
//  2. waits until messages that carry an older value have arrived or are too old to be accepted;
//  3. has every shard of every member testify that it holds no stray in their arcs;
//  4. has every member remember the marks of those shards, by which a rolled-back store is recognised;
//  5. waits again, for what former holders of strays had sent;
//  6. has every owner remove them.
class Reaper {
 public:
  Reaper(ShardContext& shard, Store& store, Throttle& throttle);

 private:
  using Step = void (Reaper::*)(const Callback<Ok>&);

  void run(const Callback<Ok>& done);
  void collect(const Callback<Next>& next);
  void confirm(const Callback<Ok>& done);
  void wait_out_messages(const Callback<Ok>& done);
  void hear_members(const Callback<Ok>& done);
  void spread_marks(const Callback<Ok>& done);
  void remove(const Callback<Ok>& done);

  // Calls `visit` for each owner's shard with its part of each page of the round's keys, as positions in `keys_`.
  void with_owners(std::function<void(Target, std::vector<std::size_t>, Callback<Ok>)> visit, Callback<Ok> done);

  ShardContext& shard_;
  Store& store_;
  Throttle& throttle_;
  std::string position_;  // In the table of tombstones. Empty at its start.
  Duration message_age_;  // The longest that any member has said it accepts.

  // The round under way.
  std::shared_ptr<const ClusterConfig> config_;
  std::vector<DeadKey> keys_;
  std::vector<bool> doubted_;
  std::size_t bytes_ = 0;
  Settings marks_;

  Routine routine_;
};

}  // namespace kindred
