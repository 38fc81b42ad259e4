#pragma once

#include "node/repair/witness.h"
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
// A witness does the same for other clusters, beside steps 1, 3 and 6.
class Reaper {
 public:
  Reaper(ShardContext& shard, Store& store, Throttle& throttle);

  // It must live as long as the node.
  void set_witness(Witness& witness) { witness_ = &witness; }

 private:
  using Step = void (Reaper::*)(const Callback<Ok>&);

  void run(const Callback<Ok>& done);
  void collect(const Callback<Next>& next);
  void confirm(const Callback<Ok>& done);
  void wait_out_messages(const Callback<Ok>& done);
  void hear_members(const Callback<Ok>& done);
  void remove(const Callback<Ok>& done);

  template <void (Witness::*step)(Docket&, Callback<Ok>)>
  void consult(const Callback<Ok>& done) {
    witness_ == nullptr ? done(Ok{}) : (witness_->*step)(docket_, done);
  }

  // Calls `visit` for each owner's shard with its part of each page of the round's keys, as positions in the docket.
  void with_owners(OwnerVisit visit, Callback<Ok> done);

  ShardContext& shard_;
  Store& store_;
  Throttle& throttle_;
  Witness* witness_ = nullptr;
  std::string position_;  // In the table of tombstones. Empty at its start.
  Duration message_age_;  // The longest that any member has said it accepts.

  // The round under way.
  std::shared_ptr<const ClusterConfig> config_;
  Docket docket_;
  std::size_t bytes_ = 0;
  bool interrupted_ = false;

  Routine routine_;
};

}  // namespace kindred
