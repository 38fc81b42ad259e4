#pragma once

#include <functional>
#include <map>

#include "node/cluster/view.h"
#include "node/peer/envelope.h"
#include "node/peer/frame.h"
#include "node/runtime/host.h"
#include "node/runtime/shard_context.h"

namespace kindred {

// The links to the other members: which are up, and the frames that carry envelopes over them. A link is up while
// frames make the round trip. Frames that are repeated, too old, or not from this very member to this very node
// are dropped. Used on the first shard's loop.
class Links {
 public:
  struct Link {
    std::string address;
    ClockReading theirs;  // The latest heard, to be echoed.
    Instant echoed{};     // The latest of ours that has come back.
    bool up = false;
    bool introduced = false;  // It has been up since this node started.
    std::uint32_t silent_beats = 0;
    std::uint64_t frames_sent = 0;
    SequenceWindow received;
  };
  using Deliver = std::function<void(std::vector<Envelope>)>;
  using FrameHandler = std::function<void(const Stamp&, std::string_view rest)>;

  Links(ShardContext& shard, Transport& transport, Deliver deliver);

  void on_frame(FrameKind kind, FrameHandler handler) { handlers_[kind] = std::move(handler); }
  void on_change(Task listener) { on_change_ = std::move(listener); }

  // A request for a member that is down is answered with an error.
  void send(std::vector<Envelope> envelopes);

  // Sends a frame of another kind, to a member or to anyone.
  void send(const std::string& address, FrameKind kind, NodeId to, ClockReading echo, std::string_view rest);

  // Whether a frame with this stamp was sent lately, to this run of this node.
  [[nodiscard]] bool is_fresh(const Stamp& stamp) const;

  // Takes note of a fresh hello from a member. It brings the link up only if `caught_up`: this node has all of
  // that member's settings.
  void greeted(const Stamp& stamp, const std::string& address, bool caught_up);

  // Another node answers at this address now.
  void give_up_on(const std::string& address);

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

  void follow_members();
  void receive(std::string_view frame);
  void receive_envelopes(const Stamp& stamp, std::string_view rest);
  void heard(Link& link, const Stamp& stamp);
  void set_up(NodeId node, Link& link, bool up);
  void end_calls_to(NodeId node);
  [[nodiscard]] std::string start_frame(FrameKind kind, NodeId to, ClockReading echo) const;
  void transmit(const std::string& address, std::string frame);

  ShardContext& shard_;
  Transport& transport_;
  Deliver deliver_;
  std::uint64_t run_;
  std::map<NodeId, Link> links_;
  std::map<FrameKind, FrameHandler> handlers_;
  std::map<std::string, std::uint64_t> last_used_;  // The beat, for each address with a connection.
  std::vector<EarlyFrame> early_;
  std::uint64_t beats_ = 0;
  Task on_change_;
  bool warned_of_version_ = false;
};

}  // namespace kindred
