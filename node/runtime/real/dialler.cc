#include "node/runtime/real/dialler.h"

#include <algorithm>

namespace kindred {
namespace {

constexpr int kSocketFrames = 10'000;
constexpr Duration kRedialPause = std::chrono::milliseconds(250);  // After all of their keys have been tried.
constexpr std::size_t kRoundsUntilObstacle = 3;                    // A peer that is stopping cuts handshakes short too.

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

}  // namespace

Dialler::Dialler(zmq::context_t& context, std::string address, std::optional<Keys> keys)
    : context_(context), address_(std::move(address)), keys_(std::move(keys)) {
  dial();
}

void Dialler::dial() {
  if (choices() == 0) return;
  auto line = std::make_unique<Line>(context_);
  set_link_options(line->socket);
  line->socket.set(zmq::sockopt::ipv6, address_.starts_with('['));
  if (keys_) {
    line->socket.set(zmq::sockopt::curve_serverkey, key_bytes(keys_->theirs[choice_]));
    line->socket.set(zmq::sockopt::curve_publickey, key_bytes(keys_->own.public_key));
    line->socket.set(zmq::sockopt::curve_secretkey, key_bytes(keys_->own.secret_key));
  }
  line->socket.connect("tcp://" + address_);
  line_ = std::move(line);
}

void Dialler::check(Instant now) {
  if (!line_) {
    if (now >= next_dial_) dial();
    return;
  }
  std::optional<Handshake> last;
  while (const std::optional<Handshake> outcome = line_->handshakes.next()) {
    last = outcome;
    if (*outcome == Handshake::succeeded) failures_ = 0;
    cause_ = *outcome == Handshake::succeeded ? *outcome : std::max(cause_, *outcome);
  }
  if (!last || *last == Handshake::succeeded) return;
  line_.reset();
  choice_ = (choice_ + 1) % choices();
  next_dial_ = ++failures_ % choices() == 0 ? now + kRedialPause : now;
}

void Dialler::expect(std::vector<std::string> theirs) {
  if (!keys_) return;
  const auto kept = choices() == 0 ? theirs.end() : std::ranges::find(theirs, keys_->theirs[choice_]);
  if (kept == theirs.end()) line_.reset();
  choice_ = kept == theirs.end() ? 0 : kept - theirs.begin();
  keys_->theirs = std::move(theirs);
}

std::string Dialler::obstacle() const {
  if (choices() == 0) return "this node's key file trusts no key for it; add its cluster's with `kindred key trust`";
  if (failures_ < kRoundsUntilObstacle * choices()) return "";
  if (!keys_) return "the handshake fails; if that is a peer port that needs a key, start this node with --link-key";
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
