#pragma once

#include "node/repair/remote_settlement.h"

namespace kindred {

// Removes the tombstones of the arcs whose first owner is this shard, once nothing could bring back what they
// replaced. It works only while every member is up and nothing moves, so an outage costs disk space and no more.
// run_round() has the steps.
class Reaper {
 public:
  Reaper(ShardContext& shard, Store& store, Throttle& throttle);

  // It must live as long as the node.
  void set_remote(RemoteSettlement& remote) { remote_ = &remote; }

 private:
  struct Round {
    std::shared_ptr<const ClusterConfig> config;
    TombstoneBatch batch;
  };
  using RemoteStep = void (RemoteSettlement::*)(TombstoneBatch&, Callback<Ok>);

  Async<Ok> run_round();
  Async<Ok> collect(Round& round);
  Async<Ok> confirm(Round& round);
  Async<Ok> confirm_with(Round& round, Target owner, std::vector<std::size_t> positions);
  Async<Ok> wait_out_messages(const Round& round);
  Async<Ok> check_strays(Round& round);
  Async<Ok> remove(Round& round);
  Async<Ok> remove_at(Round& round, Target owner, std::vector<std::size_t> positions);
  Async<Ok> ask_remote(Round& round, RemoteStep step);

  // An error if the cluster has changed under the round, and false if no key of it is left.
  [[nodiscard]] Result<bool> can_go_on(const Round& round) const;

  // Calls `visit` for each owner's shard with its part of each page of the keys that are not deferred.
  Async<Ok> with_owners(Round& round, std::function<Async<Ok>(Target, std::vector<std::size_t>)> visit);

  ShardContext& shard_;
  Store& store_;
  Throttle& throttle_;
  RemoteSettlement* remote_ = nullptr;
  std::string position_;      // In the table of tombstones. Empty at its start.
  Duration message_age_;      // The longest that any member has said it accepts.
  bool interrupted_ = false;  // A member has been down since the round began.
  PeriodicJob job_;
};

}  // namespace kindred
