#include "node/peer/links.h"

#include <utility>

#include "node/cluster/addresses.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::uint32_t kBeatsUntilDown = 4;
constexpr std::uint64_t kBeatsUntilDisconnect = 100;
constexpr std::size_t kMostEarlyFrames = 64;
constexpr std::size_t kFrameBytes = kMiB;  // A frame is sent once it is past this.

}  // namespace

Links::Links(ShardContext& shard, Transport& transport, Deliver deliver)
    : shard_(shard), transport_(transport), deliver_(std::move(deliver)), run_(shard.loop.random() | 1) {
  follow_members();
  shard_.view.subscribe([this](const ClusterView& before) {
    if (before.config != shard_.view->config || before.settings != shard_.view->settings) follow_members();
  });
  on_frame(FrameKind::envelopes, [this](const Stamp& stamp, std::string_view rest) { receive_envelopes(stamp, rest); });
  transport_.on_frame([this](std::string_view frame) { receive(frame); });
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

std::string Links::start_frame(FrameKind kind, NodeId to, ClockReading echo) const {
  std::string frame{static_cast<char>(kPeerProtocol), static_cast<char>(kind)};
  codec::Writer(frame).write(
      Stamp{shard_.view->config->cluster, shard_.view->self, to, {run_, shard_.loop.now()}, echo});
  return frame;
}

void Links::transmit(const std::string& address, std::string frame) {
  last_used_[address] = beats_;
  transport_.send(address, std::move(frame));
}

void Links::send(const std::string& address, FrameKind kind, NodeId to, ClockReading echo, std::string_view rest) {
  transmit(address, start_frame(kind, to, echo).append(rest));
}

void Links::send(std::vector<Envelope> envelopes) {
  std::map<NodeId, std::string> frames;
  std::vector<Envelope> refusals;
  for (Envelope& envelope : envelopes) {
    const bool is_request = envelope.kind != MessageKind::reply && envelope.kind != MessageKind::error;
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
      frame = start_frame(FrameKind::envelopes, envelope.peer, link->second.theirs);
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

void Links::receive(std::string_view frame) {
  if (frame.size() < 2) return;
  if (const auto version = static_cast<std::uint8_t>(frame[0]); version != kPeerProtocol) {
    if (!std::exchange(warned_of_version_, true)) {
      shard_.log.warning("ignoring a peer that speaks protocol version {}; this node speaks {}", version,
                         kPeerProtocol);
    }
    return;
  }
  const auto handler = handlers_.find(static_cast<FrameKind>(frame[1]));
  codec::Reader reader(frame.substr(2));
  Stamp stamp;
  if (handler != handlers_.end() && reader.read(stamp)) handler->second(stamp, reader.rest());
}

void Links::receive_envelopes(const Stamp& stamp, std::string_view rest) {
  if (stamp.cluster != shard_.view->config->cluster || stamp.to != shard_.view->self || !is_fresh(stamp)) return;
  const auto found = links_.find(stamp.from);
  if (found == links_.end() || !found->second.introduced || stamp.sent.run != found->second.theirs.run) {
    // A link comes up at one end first. Dropping what is sent meanwhile would leave its callers to time out.
    if (early_.size() < kMostEarlyFrames) early_.push_back({stamp, std::string(rest)});
    return;
  }
  Link& link = found->second;
  codec::Reader reader(rest);
  std::uint64_t number = 0;
  if (!reader.read(number) || !link.received.admit(number)) return;
  heard(link, stamp);
  std::vector<Envelope> envelopes;
  while (!reader.at_end()) {
    if (!reader.read(envelopes.emplace_back())) return;
    envelopes.back().peer = stamp.from;
  }
  deliver_(std::move(envelopes));
}

void Links::heard(Link& link, const Stamp& stamp) {
  link.theirs.time = std::max(link.theirs.time, stamp.sent.time);
  if (stamp.echo.time <= link.echoed) return;
  link.echoed = stamp.echo.time;
  link.silent_beats = 0;
}

void Links::greeted(const Stamp& stamp, const std::string& address, bool caught_up) {
  const auto found = links_.find(stamp.from);
  if (found == links_.end()) return;
  Link& link = found->second;
  if (stamp.sent.run != link.theirs.run) {
    if (stamp.echo.time <= link.echoed && link.theirs.run != 0) return;  // A late frame from an earlier run.
    link.theirs = stamp.sent;
    link.received = {};
    set_up(stamp.from, link, false);
  }
  heard(link, stamp);
  link.address = address;
  if (caught_up && link.silent_beats < kBeatsUntilDown) set_up(stamp.from, link, true);
  for (const EarlyFrame& frame : std::exchange(early_, {})) receive_envelopes(frame.stamp, frame.rest);
}

void Links::give_up_on(const std::string& address) {
  for (auto& [node, link] : links_) {
    if (link.address == address) set_up(node, link, false);
  }
}

void Links::beat() {
  ++beats_;
  for (auto& [node, link] : links_) {
    if (++link.silent_beats >= kBeatsUntilDown) set_up(node, link, false);
  }
  std::erase_if(last_used_, [this](const auto& entry) {
    if (beats_ - entry.second < kBeatsUntilDisconnect) return false;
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
