#pragma once

#include "node/cluster/agreement.h"
#include "node/peer/control_messages.h"

namespace kindred {

// Carries out the changes of settings and bucket types that shards ask for through changes.h.
class SettingsService {
 public:
  SettingsService(ShardContext& shard, NodeRecords& records, ClusterState& state, Agreement& agreement);

  // Succeeds once every reachable member has these settings, and this node's configuration.
  Async<Ok> spread(Settings settings);
  Async<Ok> spread_config() { return spread({}); }

 private:
  void receive(const Settings& settings, const Callback<Ok>& done);
  Async<Ok> change(std::vector<SettingChange> changes);
  void announce_self();

  ShardContext& shard_;
  NodeRecords& records_;
  ClusterState& state_;
};

}  // namespace kindred
