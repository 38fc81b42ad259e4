#pragma once

#include <map>

#include "mdc_repl/replication/border.h"
#include "node/peer/links.h"

namespace kindred::replication {

struct Greeting;

// The heartbeat between this node and the members of its neighbours. It tells who is up, and carries each cluster's
// chart and links to the other. A stranger's greeting is answered and not remembered. A key speaks only
// for the cluster whose name it is trusted under. Used on the first shard's loop.
class Contacts {
 public:
  struct Contact {
    std::string address;
    std::string cluster_name;
    Pulse pulse;
    bool up = false;
    bool may_be_source = true;
    Duration back_off{};
    Instant next_greeting{};
  };

  // `changed` is called when a node has come up, gone down or restarted.
  Contacts(Border& border, Links& links, std::function<void(NodeId, bool up)> changed);

  // Null unless the node is a member of a neighbour.
  [[nodiscard]] const Contact* find(NodeId node) const;
  [[nodiscard]] std::vector<NodeId> up() const;

  // Whether a frame was sent lately, to this run of this node, by a member of a neighbour.
  bool admit(const Stamp& stamp, const PeerRights& sender);

  // Asks whoever is at a peer address for the chart of their cluster, which is to become a destination.
  void identify(const std::string& address, Callback<ClusterConfig> done);

  // Why the cluster's members do not count as up although something answers. Empty if nothing does.
  [[nodiscard]] std::string obstacle(ClusterId cluster) const;

 private:
  void follow_neighbours();
  void beat();
  [[nodiscard]] Greeting greeting(ClusterId cluster, NodeId node) const;
  void receive(const Stamp& stamp, const PeerRights& sender, Greeting heard);
  [[nodiscard]] Status check_claims(const Stamp& stamp, const PeerRights& sender, const Greeting& heard) const;
  void learn(const Stamp& stamp, const Greeting& heard);
  void judge(const Stamp& stamp, const PeerRights& sender, const Greeting& heard);
  void reply(const Stamp& stamp, const PeerRights& sender, const Greeting& heard);
  void set_up(NodeId node, Contact& contact, bool up);

  ShardContext& shard_;
  Border& border_;
  Links& links_;
  std::function<void(NodeId, bool)> changed_;
  std::map<NodeId, Contact> contacts_;
  std::map<ClusterId, std::string> obstacles_;
  std::map<std::uint64_t, std::optional<Result<ClusterConfig>>> probes_;
  LogLimiter warnings_;
  bool beating_ = false;
};

}  // namespace kindred::replication
