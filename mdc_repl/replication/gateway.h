#pragma once

#include <memory>
#include <vector>

#include "mdc_repl/replication/contacts.h"

namespace kindred::replication {

// Carries calls between this node's shards and other clusters, each in a frame of its own with its body compressed.
// The frames pass through the first shard's loop, and each shard does its own compressing.
class Gateway {
 public:
  Gateway(const std::vector<ShardContext*>& shards, Links& links);

  // Each is used on its own loop only.
  Border& border(std::size_t shard) { return *borders_[shard]; }
  Contacts& contacts() { return *contacts_; }

 private:
  void pack(std::uint32_t shard, std::vector<Envelope> envelopes);
  void send(Envelope envelope);
  void receive(const Stamp& stamp, const PeerRights& sender, std::string_view rest);
  void deliver(Envelope envelope);
  void announce(NodeId node, bool up);
  void run_on(std::size_t shard, std::size_t from, Task task);

  Links& links_;
  std::vector<std::unique_ptr<Border>> borders_;
  std::unique_ptr<Contacts> contacts_;
};

}  // namespace kindred::replication
