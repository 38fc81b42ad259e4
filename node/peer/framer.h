#pragma once

#include <functional>
#include <map>

#include "node/peer/frame.h"
#include "node/runtime/log_limiter.h"
#include "node/runtime/transport.h"
#include "node/view/shard_context.h"

namespace kindred {

// Writes and reads the head of every frame, whether its peer is a member, a candidate or of another cluster. It agrees
// on a protocol version with each address, and drops frames of a kind that their sender has no right to. Each loop has
// one for its own Transport. The first loop's hears all heartbeats, so only that one knows versions and obstacles.
class Framer {
 public:
  using Handler = std::function<void(const Stamp&, const PeerRights& sender, const SharedBytes& rest)>;

  Framer(ShardContext& shard, Transport& transport, ProtocolRange speaks = kPeerProtocols);

  // For a further loop. Frames for which it has no handler are passed to `first`.
  Framer(ShardContext& shard, Transport& transport, Framer& first);

  void on_frame(FrameKind kind, Handler handler) { handlers_[kind] = std::move(handler); }

  // A frame's head. `stamp` gives `to`, `echo` and `number`, and `from` if that is not to be this node's id.
  [[nodiscard]] std::string start(std::uint8_t version, FrameKind kind, Stamp stamp) const;
  void send(const PeerEndpoint& to, std::string frame);

  // Both steps at once.
  void send(const PeerEndpoint& to, FrameKind kind, Stamp stamp, std::string_view rest);

  // The newest that the node at this address is known to speak too.
  [[nodiscard]] std::uint8_t version_for(const std::string& address) const;

  // As in Transport.
  bool connect(const PeerEndpoint& to);
  void disconnect(const std::string& address);

  // Why no link can be made with the node at this address, if its key or its versions are the cause. Otherwise empty.
  [[nodiscard]] std::string obstacle(const std::string& address) const;

  // Whether a frame with this stamp was sent lately, to this run of this node.
  [[nodiscard]] bool is_fresh(const Stamp& stamp) const;

  // Whether this very process sent it, as happens when two addresses lead here.
  [[nodiscard]] bool is_own(const Stamp& stamp) const { return stamp.sent.run == run_; }

 private:
  struct Connection {
    std::uint64_t last_used = 0;          // The sweep for idle connections.
    std::optional<std::uint8_t> version;  // The newest that both ends speak, once that is known.
    std::string version_obstacle;
    bool to_member = false;
  };

  void use(const PeerEndpoint& to);
  void start_listening();
  void close_idle_connections();
  void receive(const SharedBytes& whole, const PeerRights& sender);
  void agree_on_version(const Introduction& peer, const PeerRights& rights);

  ShardContext& shard_;
  Transport& transport_;
  ProtocolRange speaks_;
  std::uint64_t run_;
  Framer* first_ = nullptr;
  std::map<FrameKind, Handler> handlers_;
  std::map<std::string, Connection> connections_;  // By address.
  std::uint64_t sweeps_ = 0;
  LogLimiter warnings_;
};

}  // namespace kindred
