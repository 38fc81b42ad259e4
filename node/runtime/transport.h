#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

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

// Carries frames between peer addresses (HOST:PORT), whole or not at all. It may lose, delay and repeat them.
// It is used on the first shard's loop only.
class Transport {
 public:
  using Receiver = std::function<void(std::string_view frame, const PeerRights& sender)>;

  virtual ~Transport() = default;

  // For a node that may be a member of this cluster. Never blocks. A frame for an address that is not connected yet
  // may wait for the connection or be dropped.
  virtual void send(const std::string& address, std::string frame) = 0;

  // The same for a node of the cluster of this name or, with an empty name, of any that may be a destination.
  virtual void send_abroad(const std::string& address, const std::string& cluster, std::string frame) = 0;

  // Frees the connections to `address` and drops what waits for them. A later frame connects again.
  virtual void disconnect(const std::string& address) = 0;

  virtual void on_frame(Receiver receive) = 0;

  // Why frames do not get through to `address`, if keys are the cause. Otherwise empty.
  [[nodiscard]] virtual std::string obstacle(const std::string& address) const = 0;
};

}  // namespace kindred
