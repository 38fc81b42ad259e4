#pragma once

#include <map>
#include <set>

#include "node/cluster/cluster_state.h"
#include "node/cluster/hello.h"
#include "node/view/shard_context.h"

namespace kindred {

// Whether an empty node is this member after a wipe. Its name alone does not show that, since names have a default.
// Its address does, for the member cannot be running there too.
[[nodiscard]] bool is_wiped_member(const ClusterView& view, const Member& member, const Member& applicant);

// How a node with no cluster gets one: by founding it with the other founders, or by asking its members until they
// admit it. On a member, it keeps the list of those who are asking.
class Admission {
 public:
  Admission(ShardContext& shard, NodeRecords& records, ClusterState& state);

  [[nodiscard]] const Candidate& self() const { return self_; }

  // The addresses to greet besides the members'.
  [[nodiscard]] std::set<std::string> contacts() const;

  // The version of the latest configuration that this node has seen while it was no member.
  [[nodiscard]] std::uint64_t version_seen() const { return seen_ ? seen_->version : 0; }

  // Call these only for hellos that pass Framer::is_fresh().
  void heard_candidate(const Candidate& candidate);
  void heard_member(const Hello& hello);

  // A cluster of this name exists, so this node must not found another. It may be this node's, from before a wipe.
  // `greeted_as` is the node that its member expected here, if any.
  void cluster_exists_at(const std::string& address, NodeId greeted_as);

  // Whether that cluster turned out to know only this node's address, and this node's flags do not lead to it.
  [[nodiscard]] bool is_foreign(ClusterId cluster) const { return foreign_.contains(cluster); }

  void beat();

  // Nodes without a cluster that are asking now, by name. Of two with one name, it has the one at the address
  // of the member or founder of that name.
  [[nodiscard]] std::map<std::string, Member> applicants() const;

  // Why this node is no member.
  [[nodiscard]] std::string explain() const;

 private:
  struct Heard {
    Candidate candidate;
    std::uint64_t beat = 0;
  };

  [[nodiscard]] std::vector<std::string> missing_founders() const;
  [[nodiscard]] const Candidate* candidate_named(const std::string& name) const;
  [[nodiscard]] bool is_meant_for(const ClusterConfig& config) const;
  void try_to_found();

  ShardContext& shard_;
  NodeRecords& records_;
  ClusterState& state_;
  Candidate self_;
  std::map<std::string, Heard> heard_;  // By address.
  std::set<std::string> found_at_;
  std::set<NodeId> greeted_as_;
  std::set<ClusterId> foreign_;
  std::optional<ClusterConfig> seen_;
  std::uint64_t beats_ = 0;
};

}  // namespace kindred
