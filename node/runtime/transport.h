#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/shared_bytes.h"

namespace kindred {

// What the sender of a frame may do, which follows from the key that its connection proved. Where links have no keys,
// anyone may do anything.
struct PeerRights {
  bool member = true;                  // It may be a member of this cluster, or ask to become one.
  bool source = true;                  // Its cluster may replicate to this one.
  bool destination = true;             // This cluster may replicate to its.
  std::optional<std::string> cluster;  // The name of the only other cluster that it may speak for.

  bool operator==(const PeerRights&) const = default;
};

// Where a frame goes, and whose key the node there must have.
struct PeerEndpoint {
  std::string address;

  // None for a node that may be a member of this cluster. An empty name stands for any that may be a destination.
  std::optional<std::string> cluster;
};

// Carries frames between peer addresses (HOST:PORT), whole or not at all. It may lose, delay and repeat them.
// Each loop has its own, which no other may use. A frame for a node arrives at any one of that node's.
class Transport {
 public:
  using Receiver = std::function<void(const SharedBytes& frame, const PeerRights& sender)>;

  virtual ~Transport() = default;

  // Never blocks. A frame for an address that is not connected yet may wait for the connection or be dropped. One that
  // is `urgent` does not wait behind a long queue of others.
  virtual void send(const PeerEndpoint& to, std::string frame, bool urgent) = 0;

  // Whether a frame for `to` would leave at once. If not, it starts to connect.
  virtual bool connect(const PeerEndpoint& to) = 0;

  // Frees the connections to `address` and drops what waits for them. A later frame connects again.
  virtual void disconnect(const std::string& address) = 0;

  virtual void on_frame(Receiver receive) = 0;

  // Why frames do not get through to `address`, if keys are the cause. Otherwise empty.
  [[nodiscard]] virtual std::string obstacle(const std::string& address) const = 0;
};

}  // namespace kindred
