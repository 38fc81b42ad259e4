#include "node/peer/links.h"

#include <utility>

#include "base/text.h"
#include "node/view/addresses.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::uint32_t kBeatsUntilDown = 4;
constexpr std::uint64_t kBeatsUntilDisconnect = 100;
constexpr std::size_t kMostEarlyFrames = 64;
constexpr std::size_t kFrameBytes = kMiB;  // A frame is sent once it is past this.

bool is_between_clusters(FrameKind kind) { return kind == FrameKind::greeting || kind == FrameKind::parcel; }

bool may_send(const PeerRights& sender, FrameKind kind) {
  return is_between_clusters(kind) ? sender.source || sender.destination : sender.member;
}

}  // namespace

Links::Links(ShardContext& shard, Transport& transport, Deliver deliver)
    : shard_(shard), transport_(transport), deliver_(std::move(deliver)), run_(shard.loop.random() | 1) {
  follow_members();
  shard_.view.subscribe([this](const ClusterView& before) {
    if (before.config != shard_.view->config || before.settings != shard_.view->settings) follow_members();
  });
  on_frame(FrameKind::envelopes,
           [this](const Stamp& stamp, const PeerRights&, std::string_view rest) { receive_envelopes(stamp, rest); });
  transport_.on_frame([this](std::string_view frame, const PeerRights& sender) { receive(frame, sender); });
}

void Links::follow_members() {
  const ClusterView& view = *shard_.view;
  const bool member = view.config->member(view.self) != nullptr;
  std::erase_if(links_, [&](const auto& entry) {
    if (member && view.config->member(entry.first) != nullptr) return false;
    shard_.loop.post([this, node = entry.first] { end_calls_to(node); });
    return true;
  });
  for (const Member& peer : view.config->members) {
    if (!member || peer.id == view.self) continue;
    Link& link = links_[peer.id];
    if (!link.up) link.address = addresses_of(view, peer).peer;
  }
}

std::vector<NodeId> Links::up() const {
  std::vector<NodeId> nodes;
  for (const auto& [node, link] : links_) {
    if (link.up) nodes.push_back(node);
  }
  return nodes;
}

std::string Links::start_frame(FrameKind kind, NodeId to, ClockReading echo, std::optional<NodeId> alias) const {
  std::string frame{static_cast<char>(kPeerProtocols.oldest), static_cast<char>(kind)};
  Stamp stamp{shard_.view->config->cluster, alias.value_or(shard_.view->self), to, {run_, shard_.loop.now()}, echo};
  if (is_heartbeat(kind) || kind == FrameKind::versions) {
    stamp.sender = {kPeerProtocols, shard_.options.name, shard_.options.peer_address};
  }
  codec::Writer(frame).write(stamp);
  return frame;
}

void Links::transmit(const std::string& address, std::string frame) {
  connections_[address].last_used = beats_;
  transport_.send(address, std::move(frame));
}

void Links::send(const std::string& address, FrameKind kind, NodeId to, ClockReading echo, std::string_view rest) {
  transmit(address, start_frame(kind, to, echo).append(rest));
}

void Links::send_as(NodeId alias, const std::string& address, std::string_view rest) {
  transmit(address, start_frame(FrameKind::hello, {}, {}, alias).append(rest));
}

void Links::send_abroad(const std::string& address, const std::string& cluster, FrameKind kind, NodeId to,
                        ClockReading echo, std::string_view rest) {
  if (is_move_unconfirmed(*shard_.view->settings)) return;
  connections_[address].last_used = beats_;
  transport_.send_abroad(address, cluster, start_frame(kind, to, echo).append(rest));
}

std::string Links::obstacle(const std::string& address) const {
  if (is_move_unconfirmed(*shard_.view->settings)) return "this cluster's move is unconfirmed; see `kindred status`";
  const auto connection = connections_.find(address);
  if (connection == connections_.end()) return "";
  const std::string keys = transport_.obstacle(address);
  return keys.empty() ? connection->second.version_obstacle : keys;
}

void Links::send(std::vector<Envelope> envelopes) {
  std::map<NodeId, std::string> frames;
  std::vector<Envelope> refusals;
  for (Envelope& envelope : envelopes) {
    const bool is_request = envelope.is_request();
    const auto link = links_.find(envelope.peer);
    if (link == links_.end() || !(is_request ? link->second.up : link->second.introduced)) {
      if (!is_request) continue;
      const Error error{ErrorCode::unavailable, shard_.view->name_of(envelope.peer) + " is down"};
      refusals.push_back(
          {envelope.peer, MessageKind::error, envelope.reply_slot, 0, envelope.call, 0, codec::encode(error)});
      continue;
    }
    std::string& frame = frames[envelope.peer];
    if (frame.empty()) {
      frame = start_frame(FrameKind::envelopes, envelope.peer, link->second.pulse.theirs);
      codec::Writer(frame).write(++link->second.frames_sent);
    }
    envelope.peer = {};  // The stamp says it once for all.
    codec::Writer(frame).write(envelope);
    if (frame.size() > kFrameBytes) transmit(link->second.address, std::exchange(frame, {}));
  }
  for (auto& [node, frame] : frames) {
    if (!frame.empty()) transmit(links_.at(node).address, std::move(frame));
  }
  if (!refusals.empty()) deliver_(std::move(refusals));
}

bool Links::is_fresh(const Stamp& stamp) const {
  return stamp.echo.run == run_ && shard_.loop.now() - stamp.echo.time <= max_message_age(shard_.options);
}

void Links::receive(std::string_view frame, const PeerRights& sender) {
  if (frame.size() < 2) return;
  const bool readable = kPeerProtocols.contains(static_cast<std::uint8_t>(frame[0]));
  const auto kind = static_cast<FrameKind>(frame[1]);
  codec::Reader reader(frame.substr(2));
  Stamp stamp;
  if (!reader.read(stamp)) return;
  if (stamp.sender) meet(stamp, sender, !readable && kind != FrameKind::versions);
  const auto handler = handlers_.find(kind);
  if (!readable || handler == handlers_.end()) return;
  if (is_between_clusters(kind) && is_move_unconfirmed(*shard_.view->settings)) return;
  if (may_send(sender, kind)) return handler->second(stamp, sender, reader.rest());
  if (sender.cluster && warnings_.is_due(*sender.cluster, shard_.loop.now())) {
    shard_.log.warning("ignoring a node with the key of cluster {}, which may replicate but not act as a member",
                       quote(*sender.cluster));
  }
}

void Links::meet(const Stamp& stamp, const PeerRights& sender, bool needs_answer) {
  const Introduction& peer = *stamp.sender;
  if (needs_answer && sender.cluster) {
    send_abroad(peer.address, *sender.cluster, FrameKind::versions, stamp.from, stamp.sent, "");
  } else if (needs_answer) {
    send(peer.address, FrameKind::versions, stamp.from, stamp.sent, "");
  }
  std::string obstacle;
  if (!kPeerProtocols.overlaps(peer.speaks)) {
    obstacle = fmt::format(
        "{} speaks peer protocol versions {} to {}, and {} speaks {} to {}; run a release between "
        "the two on the older first",
        quote(peer.name), peer.speaks.oldest, peer.speaks.newest, shard_.options.name, kPeerProtocols.oldest,
        kPeerProtocols.newest);
    if (warnings_.is_due(obstacle, shard_.loop.now())) {
      shard_.log.warning("refused the peer at {}: {}", quote(peer.address), obstacle);
    }
  }
  const auto connection = connections_.find(peer.address);
  if (connection != connections_.end()) connection->second.version_obstacle = std::move(obstacle);
}

void Links::receive_envelopes(const Stamp& stamp, std::string_view rest) {
  if (stamp.cluster != shard_.view->config->cluster || stamp.to != shard_.view->self || !is_fresh(stamp)) return;
  const auto found = links_.find(stamp.from);
  if (found == links_.end() || !found->second.introduced || stamp.sent.run != found->second.pulse.theirs.run) {
    // A link comes up at one end first. Dropping what is sent meanwhile would leave its callers to time out.
    if (early_.size() < kMostEarlyFrames) early_.push_back({stamp, std::string(rest)});
    return;
  }
  Link& link = found->second;
  codec::Reader reader(rest);
  std::uint64_t number = 0;
  if (!reader.read(number) || !link.received.admit(number)) return;
  link.pulse.hear(stamp);
  std::vector<Envelope> envelopes;
  while (!reader.at_end()) {
    if (!reader.read(envelopes.emplace_back())) return;
    envelopes.back().peer = stamp.from;
  }
  deliver_(std::move(envelopes));
}

void Links::greeted(const Stamp& stamp, const std::string& address, bool caught_up) {
  const auto found = links_.find(stamp.from);
  if (found == links_.end()) return;
  Link& link = found->second;
  const Pulse::Run run = link.pulse.hear(stamp);
  if (run == Pulse::Run::earlier) return;
  if (run == Pulse::Run::later) {
    link.received = {};
    set_up(stamp.from, link, false);
  }
  link.address = address;
  if (caught_up && link.pulse.silent_beats < kBeatsUntilDown) set_up(stamp.from, link, true);
  for (const EarlyFrame& frame : std::exchange(early_, {})) receive_envelopes(frame.stamp, frame.rest);
}

void Links::give_up_on(const std::string& address) {
  for (auto& [node, link] : links_) {
    if (link.address == address) set_up(node, link, false);
  }
}

void Links::close_all() {
  for (auto& [node, link] : links_) {
    set_up(node, link, false);
    link.introduced = false;
  }
}

void Links::beat() {
  ++beats_;
  for (auto& [node, link] : links_) {
    if (++link.pulse.silent_beats >= kBeatsUntilDown) set_up(node, link, false);
  }
  std::erase_if(connections_, [this](const auto& entry) {
    if (beats_ - entry.second.last_used < kBeatsUntilDisconnect) return false;
    transport_.disconnect(entry.first);
    return true;
  });
}

void Links::set_up(NodeId node, Link& link, bool up) {
  if (std::exchange(link.up, up) == up) return;
  link.introduced = true;
  shard_.log.info("{} is {}", shard_.view->name_of(node), up ? "up" : "down");
  on_change_();
  if (!up) end_calls_to(node);
}

void Links::end_calls_to(NodeId node) {
  std::vector<Envelope> notices;
  for (std::uint32_t shard = 0; shard < shard_.shard_count; ++shard)
    notices.push_back({node, MessageKind::peer_lost, shard});
  deliver_(std::move(notices));
}

}  // namespace kindred
