#pragma once

#include <set>

#include "node/cluster/cluster_state.h"
#include "node/cluster/hello.h"
#include "node/peer/links.h"

namespace kindred {

// Decides whether this process is the member that its data folder names, or a copy of that member.
//
// A folder that is started at a new address first sends queries to its old address and to the other members. Until
// it has the answers it serves nothing and has no links. Then it does one of three things:
//
// - It fences itself and serves nothing, if the original answers, or if its flags place another member elsewhere and
//   that one has not moved.
// - It goes on with an unconfirmed move (see addresses.h), if its files are copies and no member confirms it.
// - It goes on as the member.
class CloneCheck {
 public:
  // `folder_id` is as for Node::open().
  CloneCheck(ShardContext& shard, NodeRecords& records, ClusterState& state, Links& links, std::string folder_id);

  // Whether this node may exchange hellos as the member.
  [[nodiscard]] bool has_passed() const { return state_of_check_ == State::passed; }

  [[nodiscard]] bool answers_query(const Stamp& stamp) const { return stamp.to == alias_; }

  // `greeting` is this node's ordinary hello, of which queries are made.
  void beat(Hello greeting);

  // Takes each fresh hello that bears this cluster's id.
  void hear(const Stamp& stamp, const Hello& heard);

  // Why this node is fenced, and what to do. Empty if it is not.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

 private:
  enum class State { asking, passed, fenced };

  void hear_while_asking(const Stamp& stamp, const Hello& heard);
  void decide();
  void fence_as_copy_of(const std::string& original);
  void fence(std::string why);
  [[nodiscard]] bool is_same_folder() const { return records_.identity().folder_id == folder_id_; }
  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] std::set<std::string> addresses_to_ask() const;

  ShardContext& shard_;
  NodeRecords& records_;
  ClusterState& state_;
  Links& links_;
  std::string folder_id_;
  NodeId alias_;             // Queries are sent under this id, so that no member takes them for the member's hellos.
  std::string old_address_;  // Empty if it has not changed.
  State state_of_check_ = State::passed;
  std::uint32_t beats_ = 0;
  bool confirmed_by_member_ = false;
  bool met_unconfirmed_ = false;
  std::string refusal_;
};

}  // namespace kindred
