#include "host/zmq_transport.h"

#include "base/text.h"
#include "host/hang_up.h"
#include "host/name_lookup.h"
#include "host/shared_port.h"

namespace kindred {
namespace {

constexpr Duration kFlushInterval = std::chrono::milliseconds(10);
constexpr Duration kMaintenanceInterval = std::chrono::seconds(1);
constexpr std::uint64_t kCongestedBytes = 2 * kMiB;

}  // namespace

ZmqTransport::ZmqTransport(AsioLoop& loop, Log& log, const HostOptions& options, QueueMeters& meters)
    : loop_(loop),
      log_(log),
      meters_(meters),
      max_frame_bytes_(options.max_frame_bytes),
      max_queued_bytes_(options.max_queued_bytes),
      inbound_limit_(options.max_inbound_connections / options.loops),
      context_(1, 8192),
      inbound_(context_, zmq::socket_type::router),
      inbound_watch_(loop.io_context(), inbound_, [this](zmq::message_t& part) { receive(part); }),
      handshakes_(context_, inbound_),
      handshakes_watch_(loop.io_context(), handshakes_.reports(), [this](const zmq::message_t& part) {
        if (const std::optional<LinkEvent> event = Handshakes::event_in(part)) note_inbound(*event);
      }) {
  inbound_.set(zmq::sockopt::linger, 0);
  inbound_.set(zmq::sockopt::rcvhwm, 256);
  inbound_.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(max_frame_bytes_));
  inbound_.set(zmq::sockopt::handshake_ivl, 5000);

  // Nothing is written on these connections, so only probes can tell that the other end has gone.
  inbound_.set(zmq::sockopt::tcp_keepalive, 1);
  inbound_.set(zmq::sockopt::tcp_keepalive_idle, 10);
  inbound_.set(zmq::sockopt::tcp_keepalive_intvl, 5);
  inbound_.set(zmq::sockopt::tcp_keepalive_cnt, 3);
  loop_.after(kMaintenanceInterval, [this] { maintain(); });
}

Status ZmqTransport::use_keys(const std::string& key_file) {
  Result<Keyring> keyring = Keyring::read(key_file);
  if (!keyring) return keyring.error();
  authenticator_ = std::make_unique<KeyAuthenticator>(loop_, log_, context_, inbound_, key_file, std::move(*keyring));
  return Ok{};
}

Status ZmqTransport::listen(const Address& address, LocalTrust trust, bool first) {
  const auto failure = [&address](const std::string& cause) {
    return Error{ErrorCode::io, fmt::format("cannot listen for peers on {}: {}; choose another address with --peer",
                                            address.text(), cause)};
  };
  const Result<Address> numeric = look_up(address);
  if (!numeric) return failure(numeric.error().message);

  if (!authenticator_) {
    local_peers_ = std::make_unique<LocalPeers>(loop_, log_, context_, inbound_, address.port, trust, [this] {
      while (const std::optional<LinkEvent> event = handshakes_.next()) note_inbound(*event);
    });
  }
  port_ = address.port;
  const Result<int> listener = listen_on_shared_port(loop_.io_context(), *numeric, first);
  if (!listener) return failure(listener.error().message);
  inbound_.set(zmq::sockopt::use_fd, *listener);
  inbound_.set(zmq::sockopt::ipv6, numeric->is_ipv6());
  if (zmq_bind(inbound_.handle(), ("tcp://" + numeric->text()).c_str()) != 0) return failure(zmq_strerror(zmq_errno()));
  return Ok{};
}

void ZmqTransport::receive(zmq::message_t& part) {
  if (part.more()) return;  // The ROUTER's name for the connection.
  if (inbound_limit_.any_silent()) inbound_limit_.heard_from(zmq_msg_get(part.handle(), ZMQ_SRCFD));
  const PeerRights* sender = authenticator_ ? authenticator_->rights_of(part) : local_peers_->rights_of(part);
  if (!receive_ || sender == nullptr) return;
  const auto frame = std::make_shared<const zmq::message_t>(std::move(part));
  receive_({frame, frame->to_string_view()}, *sender);
}

// ZeroMQ does not say where these came from. The node that dialled logs the address that it tried.
void ZmqTransport::note_inbound(const LinkEvent& event) {
  if (event.kind == LinkEvent::opened && local_peers_) local_peers_->note_accepted(event.descriptor);
  limit_inbound(event);
  const Handshake outcome = event.outcome;
  if (outcome != Handshake::garbled && outcome != Handshake::other_mechanism) return;
  const char* why = !authenticator_                 ? "uses a key, while this node runs without --link-key"
                    : outcome == Handshake::garbled ? "expects this node to have another key"
                                                    : "runs without --link-key";
  if (warnings_.is_due(why, loop_.now())) log_.warning("refused a peer that {}", why);
}

void ZmqTransport::limit_inbound(const LinkEvent& event) {
  if (event.kind == LinkEvent::closed) inbound_limit_.closed(event.descriptor);
  if (event.kind != LinkEvent::opened) return;
  const std::optional<int> surplus = inbound_limit_.opened(event.descriptor);
  if (!surplus) return;
  hang_up(port_, *surplus);
  ++connections_shed_;
  if (warnings_.is_due("crowded", loop_.now())) {
    log_.warning("the peer port has used its share of open files, so connections that have sent nothing are closed");
  }
}

std::vector<std::string> ZmqTransport::keys_for(const Route& route) const {
  return route.cluster ? authenticator_->keyring().keys_of(*route.cluster) : authenticator_->keyring().member_keys();
}

PeerLink& ZmqTransport::link_for(const std::string& address, const Route& route) {
  std::map<Route, PeerLink>& links = links_[address];
  if (const auto found = links.find(route); found != links.end()) return found->second;
  std::optional<Dialler::Keys> keys;
  if (authenticator_) keys = {authenticator_->identity(), keys_for(route)};
  const bool checks_users = local_peers_ && local_peers_->users().trust() != LocalTrust::anybody;
  LocalUsers* const users = checks_users ? &local_peers_->users() : nullptr;
  const std::uint64_t room = route.bypass ? kCongestedBytes : max_queued_bytes_;
  QueueMeter meter = meters_.of(route.bypass ? "urgent to " + address : address);
  return links.try_emplace(route, Dialler(context_, address, std::move(keys), users), std::move(meter), room)
      .first->second;
}

bool ZmqTransport::connect(const PeerEndpoint& to) {
  try {
    return link_for(to.address, {authenticator_ ? to.cluster : std::nullopt}).dialler().is_open();
  } catch (const zmq::error_t&) {
    return false;  // No descriptor is left. The caller has another way.
  }
}

void ZmqTransport::send(const PeerEndpoint& to, std::string frame, bool urgent) {
  const std::string& address = to.address;
  if (frame.size() > max_frame_bytes_) {
    log_.error("dropped a frame of {} bytes for {}: the limit is {}, which follows --max-object-size", frame.size(),
               quote(address), max_frame_bytes_);
    return;
  }
  try {
    const Route route{authenticator_ ? to.cluster : std::nullopt};
    PeerLink* link = &link_for(address, route);
    // A large object can hold a connection for longer than a peer may be silent, so urgent frames get a second one.
    if (urgent && link->queued_bytes() >= kCongestedBytes) link = &link_for(address, {route.cluster, true});
    link->send(std::move(frame), loop_.now());
    if (link->frames_waiting()) flush_soon();
  } catch (const zmq::error_t& error) {
    if (warnings_.is_due(address, loop_.now())) log_.warning("cannot connect to {}: {}", quote(address), error.what());
  }
}

void ZmqTransport::flush(const std::string& address, PeerLink& link) {
  std::string problem;
  try {
    link.dialler().check(loop_.now());
    link.flush(loop_.now());
    if (link.frames_waiting()) problem = link.dialler().obstacle();
  } catch (const zmq::error_t& error) {
    problem = error.what();
  }
  if (!problem.empty() && warnings_.is_due(address + problem, loop_.now())) {
    log_.warning("cannot connect to {}: {}", quote(address), problem);
  }
  if (link.frames_waiting()) flush_soon();
}

void ZmqTransport::flush_soon() {
  if (std::exchange(flush_scheduled_, true)) return;
  loop_.after(kFlushInterval, [this] {
    flush_scheduled_ = false;
    for (auto& [address, links] : links_) {
      for (auto& [route, link] : links) {
        if (link.frames_waiting()) flush(address, link);
      }
    }
  });
}

void ZmqTransport::maintain() {
  const bool new_keys = authenticator_ && authenticator_->reread();
  for (auto& [address, links] : links_) {
    for (auto& [route, link] : links) {
      if (new_keys) link.dialler().expect(keys_for(route));
      flush(address, link);
    }
  }
  loop_.after(kMaintenanceInterval, [this] { maintain(); });
}

std::string ZmqTransport::obstacle(const std::string& address) const {
  const auto links = links_.find(address);
  if (links == links_.end()) return "";
  for (const auto& [route, link] : links->second) {
    if (std::string why = link.dialler().obstacle(); link.frames_waiting() && !why.empty()) return why;
  }
  return "";
}

}  // namespace kindred
