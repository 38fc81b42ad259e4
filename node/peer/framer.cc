#include "node/peer/framer.h"

#include "base/text.h"
#include "node/peer/envelope.h"
#include "node/view/addresses.h"
#include "node/view/view.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr int kBeatsBetweenSweeps = 50;
constexpr std::uint64_t kSweepsUntilDisconnect = 3;

bool is_heartbeat(FrameKind kind) { return kind == FrameKind::hello || kind == FrameKind::greeting; }
bool is_between_clusters(FrameKind kind) { return kind == FrameKind::greeting || kind == FrameKind::remote_envelope; }

bool may_send(const PeerRights& sender, FrameKind kind) {
  return is_between_clusters(kind) ? sender.source || sender.destination : sender.member;
}

}  // namespace

Framer::Framer(ShardContext& shard, Transport& transport, ProtocolRange speaks)
    : shard_(shard), transport_(transport), speaks_(speaks), run_(shard.loop.random() | 1) {
  start_listening();
}

Framer::Framer(ShardContext& shard, Transport& transport, Framer& first)
    : shard_(shard), transport_(transport), speaks_(first.speaks_), run_(first.run_), first_(&first) {
  start_listening();
}

void Framer::start_listening() {
  transport_.on_frame([this](const SharedBytes& frame, const PeerRights& sender) { receive(frame, sender); });
  close_idle_connections();
}

std::uint8_t Framer::version_for(const std::string& address) const {
  const auto connection = connections_.find(address);
  return connection == connections_.end() ? speaks_.oldest : connection->second.version.value_or(speaks_.oldest);
}

std::string Framer::start(std::uint8_t version, FrameKind kind, Stamp stamp) const {
  std::string frame{static_cast<char>(version), static_cast<char>(kind)};
  stamp.cluster = shard_.view->config->cluster;
  if (stamp.from == NodeId{}) stamp.from = shard_.view->self;
  stamp.sent = {run_, shard_.loop.now()};
  if (is_heartbeat(kind) || kind == FrameKind::versions) {
    stamp.sender = {speaks_, shard_.options.name, shard_.options.peer_address};
  }
  codec::Writer(frame).write(stamp);
  return frame;
}

void Framer::use(const PeerEndpoint& to) {
  Connection& connection = connections_[to.address];
  connection.last_used = sweeps_;
  connection.to_member = !to.cluster;
}

bool Framer::connect(const PeerEndpoint& to) {
  use(to);
  return transport_.connect(to);
}

void Framer::disconnect(const std::string& address) {
  connections_.erase(address);
  transport_.disconnect(address);
}

void Framer::send(const PeerEndpoint& to, std::string frame) {
  if (to.cluster && is_move_unconfirmed(*shard_.view->settings)) return;
  use(to);
  const bool urgent = is_heartbeat(static_cast<FrameKind>(frame[1]));
  transport_.send(to, std::move(frame), urgent);
}

void Framer::send(const PeerEndpoint& to, FrameKind kind, Stamp stamp, std::string_view rest) {
  send(to, start(version_for(to.address), kind, std::move(stamp)).append(rest));
}

std::string Framer::obstacle(const std::string& address) const {
  if (is_move_unconfirmed(*shard_.view->settings)) return "this cluster's move is unconfirmed; see `kindred status`";
  const auto connection = connections_.find(address);
  if (connection == connections_.end()) return "";
  const std::string keys = transport_.obstacle(address);
  return keys.empty() ? connection->second.version_obstacle : keys;
}

bool Framer::is_fresh(const Stamp& stamp) const {
  return stamp.echo.run == run_ && shard_.loop.now() - stamp.echo.time <= max_message_age(shard_.options);
}

void Framer::receive(const SharedBytes& whole, const PeerRights& sender) {
  const std::string_view frame = whole;
  if (frame.size() < 2) return;
  const bool readable = speaks_.contains(static_cast<std::uint8_t>(frame[0]));
  const auto kind = static_cast<FrameKind>(frame[1]);
  const auto handler = handlers_.find(kind);
  if (first_ != nullptr && handler == handlers_.end()) {
    return first_->shard_.loop.post([first = first_, whole, sender] { first->receive(whole, sender); });
  }
  codec::Reader reader(frame.substr(2));
  Stamp stamp;
  if (!reader.read(stamp)) return;
  if (stamp.sender) {
    agree_on_version(*stamp.sender, sender);
    if (!readable && kind != FrameKind::versions) {
      send({stamp.sender->address, sender.cluster}, FrameKind::versions, {.to = stamp.from, .echo = stamp.sent}, "");
    }
  }
  if (!readable || handler == handlers_.end()) return;
  if (is_between_clusters(kind) && is_move_unconfirmed(*shard_.view->settings)) return;
  if (may_send(sender, kind)) return handler->second(stamp, sender, whole.share(reader.rest()));
  if (sender.cluster && warnings_.is_due(*sender.cluster, shard_.loop.now())) {
    shard_.log.warning("ignoring a node with the key of cluster {}, which may replicate but not act as a member",
                       quote(*sender.cluster));
  }
}

void Framer::agree_on_version(const Introduction& peer, const PeerRights& rights) {
  Connection& connection = connections_.try_emplace(peer.address, Connection{sweeps_}).first->second;
  if (connection.to_member && !rights.member) return;  // Another cluster's node may claim any address.
  connection.version = speaks_.newest_shared_with(peer.speaks);
  connection.version_obstacle.clear();
  if (connection.version) return;
  connection.version_obstacle = fmt::format(
      "{} speaks peer protocol versions {} to {}, and {} speaks {} to {}; run a release between "
      "the two on the older first",
      quote(peer.name), peer.speaks.oldest, peer.speaks.newest, shard_.options.name, speaks_.oldest, speaks_.newest);
  if (warnings_.is_due(connection.version_obstacle, shard_.loop.now())) {
    shard_.log.warning("refused the peer at {}: {}", quote(peer.address), connection.version_obstacle);
  }
}

void Framer::close_idle_connections() {
  shard_.loop.after(kBeatsBetweenSweeps * shard_.options.heartbeat_interval, [this] { close_idle_connections(); });
  ++sweeps_;
  std::erase_if(connections_, [this](const auto& entry) {
    if (sweeps_ - entry.second.last_used < kSweepsUntilDisconnect) return false;
    transport_.disconnect(entry.first);
    return true;
  });
}

}  // namespace kindred
