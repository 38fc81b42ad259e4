#pragma once

#include "node/cluster/agreement.h"
#include "node/peer/control_messages.h"

namespace kindred {

// Carries out the changes of settings and bucket types that shards ask for through changes.h.
class SettingsService {
 public:
  SettingsService(ShardContext& shard, NodeRecords& records, ClusterState& state, Agreement& agreement);

  // Succeeds once every reachable member has these settings, and this node's configuration.
  void spread(const Settings& settings, Callback<Ok> done);

 private:
  void receive(const Settings& settings, const Callback<Ok>& done);
  void change(const std::vector<SettingChange>& changes, const Callback<Ok>& done);
  void await_copies(const Callback<Ok>& done);
  void announce_self();

  ShardContext& shard_;
  NodeRecords& records_;
  ClusterState& state_;
};

}  // namespace kindred
