#pragma once

#include "node/cluster/admission.h"
#include "node/cluster/clone_check.h"
#include "node/cluster/hello_filter.h"
#include "node/peer/links.h"

namespace kindred {

// Sends and answers hellos. Each heartbeat greets every member, and whoever is behind is sent the newer
// configuration or settings, so a link is up only once both ends know what the other does.
class Gossip {
 public:
  Gossip(ShardContext& shard, NodeRecords& records, ClusterState& state, Links& links, Admission& admission,
         CloneCheck& clone_check);

  // The version for which a member last said that it has done its part of the move.
  [[nodiscard]] std::uint64_t finished_version(NodeId node) const;
  void set_finished_version(std::uint64_t version);
  void on_progress(Task listener) { on_progress_ = std::move(listener); }

  // For status: the nodes that are heard and not listened to.
  [[nodiscard]] std::vector<std::string> notes() const { return filter_.notes(); }

 private:
  struct Peer {
    std::uint64_t config_version = 0;
    std::uint64_t finished_version = 0;
    std::uint32_t disagreements = 0;  // Hellos in a row whose settings differed from ours.
  };

  void beat();
  void greet_members();
  void greet_contacts();
  [[nodiscard]] Hello hello() const;
  void receive(const Stamp& stamp, const Hello& heard);
  void learn_from_cluster(const Stamp& stamp, const Hello& heard);
  void reply(const Stamp& stamp, const Hello& heard);
  void identify(const Stamp& stamp, const Hello& heard, std::string original_at);

  ShardContext& shard_;
  NodeRecords& records_;
  ClusterState& state_;
  Links& links_;
  Admission& admission_;
  CloneCheck& clone_check_;
  HelloFilter filter_;
  std::map<NodeId, Peer> peers_;
  std::uint64_t finished_version_ = 0;
  Task on_progress_;
  std::uint64_t beats_ = 0;
};

}  // namespace kindred
