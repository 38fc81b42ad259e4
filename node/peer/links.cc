#include "node/peer/links.h"

#include <span>
#include <utility>

#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::size_t kMostEarlyFrames = 64;

bool has_number_in_stamp(FrameKind kind) { return kind == FrameKind::remote_envelope; }

// Enough for the envelopes that will share a frame with the first, so that the frame is not copied as it grows.
std::size_t room_for(std::span<const Envelope> envelopes, std::size_t frame_bytes) {
  constexpr std::size_t kBesidesBody = 48;
  std::size_t bytes = 0;
  for (const Envelope& envelope : envelopes) {
    if (envelope.peer == envelopes.front().peer) bytes += kBesidesBody + envelope.body.view().size();
    if (bytes > frame_bytes) break;
  }
  return bytes;
}

}  // namespace

Links::Links(ShardContext& shard, Framer& framer, const LinkRules& rules, Deliver deliver)
    : shard_(shard), framer_(framer), rules_(rules), deliver_(std::move(deliver)) {
  framer_.on_frame(rules_.kind, std::bind_front(&Links::receive, this));
}

void Links::set_peers(const std::map<NodeId, Peer>& peers) {
  std::erase_if(links_, [&](const auto& entry) {
    if (peers.contains(entry.first)) return false;
    shard_.loop.post([this, node = entry.first] {
      on_change_();
      end_calls_to(node);
    });
    return true;
  });
  for (const auto& [node, peer] : peers) {
    const auto [link, added] = links_.try_emplace(node, Link{peer});
    link->second.cluster = peer.cluster;
    // The peer may remember the numbers of an earlier link, and would take lower ones for repeats.
    if (added) link->second.last_number = frames_sent_;
  }
}

void Links::suggest_address(NodeId node, const std::string& address) {
  const auto link = links_.find(node);
  if (link != links_.end() && !link->second.up) link->second.endpoint.address = address;
}

std::vector<NodeId> Links::up() const {
  std::vector<NodeId> nodes;
  for (const auto& [node, link] : links_) {
    if (link.up) nodes.push_back(node);
  }
  return nodes;
}

std::string Links::start_frame(NodeId to, Link& link) {
  ++frames_sent_;
  const std::uint64_t number = ++link.last_number;
  const bool in_stamp = has_number_in_stamp(rules_.kind);
  std::string frame = framer_.start(link.endpoint, rules_.kind,
                                    {.to = to, .echo = link.liveness.theirs, .number = in_stamp ? number : 0});
  if (!in_stamp) codec::Writer(frame).write(number);
  return frame;
}

void Links::send(std::vector<Envelope> envelopes) {
  std::map<NodeId, std::string> frames;
  std::vector<Envelope> refusals;
  for (auto next = envelopes.begin(); next != envelopes.end(); ++next) {
    Envelope& envelope = *next;
    const bool is_request = envelope.is_request();
    const auto link = links_.find(envelope.peer);
    if (link == links_.end() || !(is_request ? link->second.up : link->second.serving)) {
      if (!is_request) continue;
      const Error error{ErrorCode::unavailable, shard_.view->name_of(envelope.peer) + " is down"};
      refusals.push_back(
          {envelope.peer, MessageKind::error, envelope.reply_slot, 0, envelope.call, 0, codec::encode(error)});
      continue;
    }
    std::string& frame = frames[envelope.peer];
    if (frame.empty()) {
      frame = start_frame(envelope.peer, link->second);
      frame.reserve(frame.size() + room_for({next, envelopes.end()}, rules_.frame_bytes));
    }
    envelope.peer = {};  // The stamp says it once for all.
    codec::Writer(frame).write(envelope);
    if (frame.size() > rules_.frame_bytes) framer_.send(link->second.endpoint, std::exchange(frame, {}));
  }
  for (auto& [node, frame] : frames) {
    if (!frame.empty()) framer_.send(links_.at(node).endpoint, std::move(frame));
  }
  if (!refusals.empty()) deliver_(std::move(refusals), false);
}

bool Links::is_from_peer(const Stamp& stamp, const PeerRights& sender) const {
  const auto link = links_.find(stamp.from);
  if (link == links_.end() || stamp.cluster != link->second.cluster) return false;
  const std::optional<std::string>& name = link->second.endpoint.cluster;
  return (!name || !sender.cluster || name == sender.cluster) && stamp.to == shard_.view->self &&
         framer_.is_fresh(stamp);
}

void Links::receive(const Stamp& stamp, const PeerRights& sender, const SharedBytes& rest) {
  const auto found = links_.find(stamp.from);
  if (found == links_.end() || !found->second.serving || stamp.sent.run != found->second.liveness.theirs.run) {
    // A link comes up at one end first. Dropping what is sent meanwhile would leave its callers to time out.
    if (stamp.to == shard_.view->self && framer_.is_fresh(stamp) && early_.size() < kMostEarlyFrames) {
      early_.push_back({stamp, sender, rest});
    }
    return;
  }
  if (!is_from_peer(stamp, sender)) return;
  Link& link = found->second;
  codec::Reader reader(rest, &rest);
  std::uint64_t number = stamp.number;
  if (!has_number_in_stamp(rules_.kind) && !reader.read(number)) return;
  if (!link.received.admit(number)) return;
  link.liveness.hear(stamp);
  std::vector<Envelope> envelopes;
  while (!reader.at_end()) {
    Envelope& envelope = envelopes.emplace_back();
    if (!reader.read(envelope) || (rules_.may_send != nullptr && !rules_.may_send(sender, envelope.kind))) return;
    envelope.peer = stamp.from;
  }
  deliver_(std::move(envelopes), true);
}

bool Links::greeted(const Stamp& stamp, const std::string& address, Verdict verdict) {
  const auto found = links_.find(stamp.from);
  if (found == links_.end()) return false;
  Link& link = found->second;
  const Liveness::Run run = link.liveness.hear(stamp);
  if (run == Liveness::Run::earlier) return false;
  if (run == Liveness::Run::later) {
    link.received = {};
    set_up(stamp.from, link, false);
  }
  link.endpoint.address = address;
  if (verdict == Verdict::serve_only) link.serving = true;
  if (verdict != Verdict::unchanged) set_up(stamp.from, link, verdict == Verdict::up && !is_silent(link));
  for (const EarlyFrame& frame : std::exchange(early_, {})) receive(frame.stamp, frame.sender, frame.rest);
  return true;
}

void Links::give_up_on(const std::string& address) {
  for (auto& [node, link] : links_) {
    if (link.endpoint.address == address) set_up(node, link, false);
  }
}

void Links::close_all() {
  for (auto& [node, link] : links_) {
    set_up(node, link, false);
    link.serving = false;
  }
}

void Links::beat() {
  std::erase_if(early_, [this](const EarlyFrame& frame) { return !framer_.is_fresh(frame.stamp); });
  for (auto& [node, link] : links_) {
    ++link.liveness.silent_beats;
    if (is_silent(link)) set_up(node, link, false);
  }
}

void Links::set_up(NodeId node, Link& link, bool up) {
  if (std::exchange(link.up, up) == up) return;
  link.serving = true;
  shard_.log.info("{} is {}", shard_.view->name_of(node), up ? "up" : "down");
  on_change_();
  if (!up) end_calls_to(node);
}

void Links::end_calls_to(NodeId node) {
  std::vector<Envelope> notices;
  for (std::uint32_t shard = 0; shard < shard_.shard_count; ++shard)
    notices.push_back({node, MessageKind::peer_lost, shard});
  deliver_(std::move(notices), false);
}

}  // namespace kindred
