#pragma once

#include <functional>
#include <map>

#include "node/peer/envelope.h"
#include "node/peer/pulse.h"
#include "node/runtime/log_limiter.h"
#include "node/runtime/transport.h"
#include "node/view/shard_context.h"
#include "node/view/view.h"

namespace kindred {

// The links to the other members: which are up, and the frames that carry envelopes over them. A link is up while
// frames make the round trip. Frames that are repeated, too old, or not from this very member to this very node
// are dropped, and so are those of a kind that their sender has no right to. Used on the first shard's loop.
class Links {
 public:
  struct Link {
    std::string address;
    Pulse pulse;
    bool up = false;
    bool introduced = false;  // It has been up since this node started.
    std::uint64_t frames_sent = 0;
    SequenceWindow received;
  };
  using Deliver = std::function<void(std::vector<Envelope>)>;
  using FrameHandler = std::function<void(const Stamp&, const PeerRights& sender, std::string_view rest)>;

  Links(ShardContext& shard, Transport& transport, Deliver deliver);

  void on_frame(FrameKind kind, FrameHandler handler) { handlers_[kind] = std::move(handler); }
  void on_change(Task listener) { on_change_ = std::move(listener); }

  // A request for a member that is down is answered with an error.
  void send(std::vector<Envelope> envelopes);

  // Sends a frame of another kind, to a member or to a node that may become one.
  void send(const std::string& address, FrameKind kind, NodeId to, ClockReading echo, std::string_view rest);

  // Sends a hello under another id than this node's.
  void send_as(NodeId alias, const std::string& address, std::string_view rest);

  // The same as send() to a node of another cluster, which is named as in Transport::send_abroad().
  void send_abroad(const std::string& address, const std::string& cluster, FrameKind kind, NodeId to, ClockReading echo,
                   std::string_view rest);

  // Why no link can be made with the node at this address, if its key or its versions are the cause. Otherwise empty.
  [[nodiscard]] std::string obstacle(const std::string& address) const;

  // Whether a frame with this stamp was sent lately, to this run of this node.
  [[nodiscard]] bool is_fresh(const Stamp& stamp) const;

  // Whether this very process sent it, as happens when two addresses lead here.
  [[nodiscard]] bool is_own(const Stamp& stamp) const { return stamp.sent.run == run_; }

  // Takes note of a fresh hello from a member. It brings the link up only if `caught_up`: this node has all of
  // that member's settings.
  void greeted(const Stamp& stamp, const std::string& address, bool caught_up);

  // Another node answers at this address now.
  void give_up_on(const std::string& address);

  // Takes no more envelopes from any member, until that member is greeted() again.
  void close_all();

  // Called once for each heartbeat. Silence is counted in beats and not in time, so that a node that was itself
  // frozen does not wake up to find everyone gone.
  void beat();

  [[nodiscard]] const std::map<NodeId, Link>& all() const { return links_; }
  [[nodiscard]] std::vector<NodeId> up() const;

 private:
  struct EarlyFrame {
    Stamp stamp;
    std::string rest;
  };

  struct Connection {
    std::uint64_t last_used = 0;  // The beat.
    std::string version_obstacle;
  };

  void follow_members();
  void receive(std::string_view frame, const PeerRights& sender);
  void meet(const Stamp& stamp, const PeerRights& sender, bool needs_answer);
  void receive_envelopes(const Stamp& stamp, std::string_view rest);
  void set_up(NodeId node, Link& link, bool up);
  void end_calls_to(NodeId node);
  [[nodiscard]] std::string start_frame(FrameKind kind, NodeId to, ClockReading echo,
                                        std::optional<NodeId> alias = {}) const;
  void transmit(const std::string& address, std::string frame);

  ShardContext& shard_;
  Transport& transport_;
  Deliver deliver_;
  std::uint64_t run_;
  std::map<NodeId, Link> links_;
  std::map<FrameKind, FrameHandler> handlers_;
  std::map<std::string, Connection> connections_;  // By address.
  std::vector<EarlyFrame> early_;
  std::uint64_t beats_ = 0;
  Task on_change_;
  LogLimiter warnings_;
};

}  // namespace kindred
