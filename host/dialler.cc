#include "host/dialler.h"

#include <algorithm>

namespace kindred {
namespace {

constexpr int kSocketFrames = 10'000;
constexpr Duration kRedialPause = std::chrono::milliseconds(250);  // After all of their keys have been tried.
constexpr std::size_t kRoundsUntilObstacle = 3;                    // A peer that is stopping cuts handshakes short too.

// For sockets that ZeroMQ does not reconnect. It reports nothing if it cannot even begin to connect.
constexpr Duration kReconnectPause = std::chrono::milliseconds(100);
constexpr Duration kLongestAttempt = std::chrono::seconds(10);

void set_link_options(zmq::socket_t& socket) {
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::immediate, true);  // Queue only on a live connection, and drop the queue with it.
  socket.set(zmq::sockopt::sndhwm, kSocketFrames);

  // Nothing is ever read from this socket, so the other end must not be able to fill it.
  socket.set(zmq::sockopt::rcvhwm, 1);
  socket.set(zmq::sockopt::maxmsgsize, std::int64_t{4096});

  // Left alone, TCP backs off for minutes during a partition, and is as slow to notice its end. These are in ms.
  socket.set(zmq::sockopt::tcp_maxrt, 3000);
  socket.set(zmq::sockopt::connect_timeout, 1000);
  socket.set(zmq::sockopt::handshake_ivl, 5000);
  socket.set(zmq::sockopt::reconnect_ivl, 20);
  socket.set(zmq::sockopt::reconnect_ivl_max, 160);
}

Address parsed_address(const std::string& text) {
  Result<Address> address = Address::parse(text);
  if (!address) throw zmq::error_t(EINVAL);
  return *std::move(address);
}

}  // namespace

Dialler::Dialler(zmq::context_t& context, const std::string& address, std::optional<Keys> keys, LocalUsers* users)
    : context_(context), name_(parsed_address(address)), keys_(std::move(keys)), users_(users) {
  follow_name({});
  dial();
}

// A member may come back at another address under the same name.
void Dialler::follow_name(Instant now) {
  const std::optional<Address>& found = name_.poll(now);
  if (found == target_) return;
  target_ = found;
  hang_up(now);
}

void Dialler::dial() {
  if (choices() == 0 || !target_) return;
  auto connection = std::make_unique<Connection>(context_);
  set_link_options(connection->socket);
  connection->socket.set(zmq::sockopt::ipv6, target_->is_ipv6());
  if (users_ != nullptr) connection->socket.set(zmq::sockopt::reconnect_ivl, -1);
  if (keys_) {
    connection->socket.set(zmq::sockopt::curve_serverkey, key_bytes(keys_->theirs[choice_]));
    connection->socket.set(zmq::sockopt::curve_publickey, key_bytes(keys_->own.public_key));
    connection->socket.set(zmq::sockopt::curve_secretkey, key_bytes(keys_->own.secret_key));
  }
  connection->socket.connect("tcp://" + target_->text());
  connection_ = std::move(connection);
}

void Dialler::check(Instant now) {
  if (!connection_ || !connection_->open) follow_name(now);
  if (!connection_) {
    if (now >= next_dial_) dial();
    return;
  }
  if (take_events().value_or(Handshake::succeeded) != Handshake::succeeded) {
    choice_ = (choice_ + 1) % choices();
    hang_up(++failures_ % choices() == 0 ? now + kRedialPause : now);
  } else if (users_ != nullptr) {
    check_listener(now);
  }
}

// Gives the outcome of the last handshake among them. A listener's socket has no owner until it has been accepted,
// which a handshake shows.
std::optional<Handshake> Dialler::take_events() {
  std::optional<Handshake> last;
  while (const std::optional<LinkEvent> event = connection_->handshakes.next()) {
    if (event->kind == LinkEvent::opened) connection_->descriptor = event->descriptor;
    if (event->kind == LinkEvent::closed) connection_->closed = true;
    connection_->open = event->kind == LinkEvent::handshake_ended && event->outcome == Handshake::succeeded;
    if (event->kind != LinkEvent::handshake_ended) continue;
    last = event->outcome;
    cause_ = *last == Handshake::succeeded ? *last : std::max(cause_, *last);
    if (*last != Handshake::succeeded) continue;
    failures_ = 0;
    if (users_ == nullptr) continue;
    users_->check(connection_->descriptor,
                  [verdict = connection_->verdict](Status found) { *verdict = std::move(found); });
  }
  return last;
}

void Dialler::check_listener(Instant now) {
  const std::optional<Status> verdict = *connection_->verdict;
  if (verdict && !*verdict) {
    ++untrusted_listeners_;
    why_untrusted_ = verdict->error().message;
    return hang_up(now + kRedialPause);
  }
  connection_->trusted = verdict.has_value();
  if (!connection_->deadline) connection_->deadline = now + kLongestAttempt;
  if (connection_->trusted || connection_->closed) untrusted_listeners_ = 0;
  if (connection_->closed || (!connection_->trusted && now > *connection_->deadline))
    hang_up(connection_->trusted ? now : now + kReconnectPause);
}

void Dialler::hang_up(Instant next_dial) {
  connection_.reset();
  next_dial_ = next_dial;
}

void Dialler::expect(std::vector<std::string> theirs) {
  if (!keys_) return;
  const auto kept = choices() == 0 ? theirs.end() : std::ranges::find(theirs, keys_->theirs[choice_]);
  if (kept == theirs.end()) connection_.reset();
  choice_ = kept == theirs.end() ? 0 : kept - theirs.begin();
  keys_->theirs = std::move(theirs);
}

std::string Dialler::obstacle() const {
  if (choices() == 0) return "this node's key file trusts no key for it; add its cluster's with `kindred key trust`";
  if (!target_) return name_.failure();
  if (untrusted_listeners_ >= kRoundsUntilObstacle) {
    return "this node has no --link-key, and does not trust whoever listens there: " + why_untrusted_;
  }
  if (failures_ < kRoundsUntilObstacle * choices()) return "";
  if (!keys_) {
    return "the handshake fails; if that is a peer port that needs a key or is another user's, start this node with "
           "--link-key";
  }
  switch (cause_) {
    case Handshake::refused:
      return "it does not trust this node's key " + keys_->own.public_key + "; see `kindred key trust`";
    case Handshake::other_mechanism:
      return "it runs without --link-key, and this node talks only to peers that have a key";
    default:
      return "it does not prove a key that this node expects of it; compare `kindred key show` on both";
  }
}

}  // namespace kindred
