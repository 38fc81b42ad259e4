#pragma once

#include "node/peer/framer.h"
#include "node/peer/link_state.h"

namespace kindred {

// Carries one loop's envelopes to one group of peers in numbered frames, and opens the frames that reach that loop.
// Each loop has its own connections, so requests share no thread. Frames that are repeated, too old, or not from this
// very peer to this very node are dropped.
class Carrier {
 public:
  // Each is called on this carrier's loop.
  struct Outlets {
    // `packed` is false for the errors that are made here.
    std::function<void(std::vector<Parcel>, bool packed)> deliver;

    // Shows that a peer is alive, though its heartbeats may be stuck behind its other frames.
    std::function<void(const Stamp&)> heard;

    // For what must go over the first loop's connections. Null on that loop.
    std::function<void(std::vector<Envelope>)> relay;
  };

  // `shard` is the first of its loop, and its view gives the names of these peers.
  Carrier(ShardContext& shard, Framer& framer, const LinkRules& rules, Outlets outlets);

  // Null removes the link.
  void follow(NodeId node, const std::optional<LinkState>& state);

  // A request for a peer that is down is answered with an error.
  void send(std::vector<Envelope> envelopes);

 private:
  struct Link {
    LinkState state;
    std::uint64_t last_number = 0;
    Instant last_reported{};
  };
  struct EarlyFrame {
    Stamp stamp;
    PeerRights sender;
    SharedBytes rest;
  };

  [[nodiscard]] bool must_relay(const LinkState& link);
  [[nodiscard]] std::string start_frame(NodeId to, Link& link);
  void receive(const Stamp& stamp, const PeerRights& sender, const SharedBytes& rest);
  void keep_early(EarlyFrame frame);

  ShardContext& shard_;
  Framer& framer_;
  LinkRules rules_;
  Outlets outlets_;
  std::map<NodeId, Link> links_;
  std::vector<EarlyFrame> early_;
  std::uint64_t frames_sent_ = 0;
};

}  // namespace kindred
