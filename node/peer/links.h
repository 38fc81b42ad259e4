#pragma once

#include "node/peer/envelope.h"
#include "node/peer/framer.h"
#include "node/peer/liveness.h"
#include "node/view/view.h"

namespace kindred {

// What differs between groups of peers. The defaults are those for the members of this cluster.
struct LinkRules {
  FrameKind kind = FrameKind::envelopes;
  std::uint32_t beats_until_down = 4;
  std::size_t frame_bytes = kMiB;  // A frame is sent once it is past this.

  // Each may be null. The last two run on the loop of the shard that sends or receives the envelope.
  bool (*may_send)(const PeerRights&, MessageKind) = nullptr;
  void (*pack)(Envelope&) = nullptr;
  bool (*unpack)(Envelope&) = nullptr;  // False drops it.
};

// The links to one group of peers: which are up, and the numbered frames that carry envelopes over them. A link is up
// while frames make the round trip. Frames that are repeated, too old, or not from this very peer to this very node
// are dropped. Used on the first shard's loop.
class Links {
 public:
  struct Peer {
    PeerEndpoint endpoint;
    ClusterId cluster{};
  };
  struct Link : Peer {
    Liveness liveness;
    bool up = false;       // Requests are sent.
    bool serving = false;  // Envelopes are taken, and replies sent.
    std::uint64_t last_number = 0;
    SequenceWindow received;
  };

  // What a heartbeat's contents allow.
  enum class Verdict { unchanged, up, serve_only };

  // `packed` is false for the errors and notices that are made here.
  using Deliver = std::function<void(std::vector<Envelope>, bool packed)>;

  // `shard`'s view gives the names of these peers.
  Links(ShardContext& shard, Framer& framer, const LinkRules& rules, Deliver deliver);

  [[nodiscard]] Framer& framer() const { return framer_; }

  // The listener is called when up() may have changed.
  void on_change(Task listener) { on_change_ = std::move(listener); }

  // Adds and removes links. One that exists keeps its address.
  void set_peers(const std::map<NodeId, Peer>& peers);

  // Where to look for a peer. It is ignored while the link is up.
  void suggest_address(NodeId node, const std::string& address);

  // A request for a peer that is down is answered with an error.
  void send(std::vector<Envelope> envelopes);

  // Whether a frame was sent lately, to this run of this node, by one of these peers with its cluster's key.
  [[nodiscard]] bool is_from_peer(const Stamp& stamp, const PeerRights& sender) const;

  // Takes note of a fresh heartbeat. False if it is a stranger's, or from an earlier run of the peer.
  bool greeted(const Stamp& stamp, const std::string& address, Verdict verdict);

  // Another node answers at this address now.
  void give_up_on(const std::string& address);

  // Takes no more envelopes from any peer, until that peer is greeted() again.
  void close_all();

  // Called once for each heartbeat. Silence is counted in beats and not in time, so that a node that was itself
  // frozen does not wake up to find everyone gone.
  void beat();

  [[nodiscard]] bool is_silent(const Link& link) const { return link.liveness.silent_beats >= rules_.beats_until_down; }
  [[nodiscard]] const std::map<NodeId, Link>& all() const { return links_; }
  [[nodiscard]] std::vector<NodeId> up() const;

 private:
  struct EarlyFrame {
    Stamp stamp;
    PeerRights sender;
    SharedBytes rest;
  };

  [[nodiscard]] std::string start_frame(NodeId to, Link& link);
  void receive(const Stamp& stamp, const PeerRights& sender, const SharedBytes& rest);
  void set_up(NodeId node, Link& link, bool up);
  void end_calls_to(NodeId node);

  ShardContext& shard_;
  Framer& framer_;
  LinkRules rules_;
  Deliver deliver_;
  std::map<NodeId, Link> links_;
  std::vector<EarlyFrame> early_;
  std::uint64_t frames_sent_ = 0;
  Task on_change_;
};

}  // namespace kindred
