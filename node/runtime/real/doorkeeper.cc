#include "node/runtime/real/doorkeeper.h"

#include <array>
#include <utility>
#include <zmq_addon.hpp>

namespace kindred {
namespace {

// The parts of a ZAP request (ZeroMQ's RFC 27) for the CURVE mechanism.
constexpr std::size_t kZapRequestId = 1;
constexpr std::size_t kZapAddress = 3;
constexpr std::size_t kZapPublicKey = 6;
constexpr std::size_t kZapParts = 7;

}  // namespace

Doorkeeper::Doorkeeper(AsioLoop& loop, Log& log, zmq::context_t& context, zmq::socket_t& inbound, std::string path,
                       Keyring keyring)
    : loop_(loop),
      log_(log),
      path_(std::move(path)),
      keyring_(std::move(keyring)),
      identity_(keyring_.own.front()),
      requests_(context, zmq::socket_type::rep),
      watch_(loop.io_context(), requests_, [this](zmq::message_t& part) { take_request(part); }) {
  requests_.set(zmq::sockopt::linger, 0);
  requests_.bind("inproc://zeromq.zap.01");
  inbound.set(zmq::sockopt::zap_domain, "kindred");
  inbound.set(zmq::sockopt::curve_server, true);
  inbound.set(zmq::sockopt::curve_secretkey, key_bytes(identity_.secret_key));
  log_.info("links to peers are encrypted; this node's public key is {}", identity_.public_key);
}

// The reply's user id is the key. ZeroMQ attaches it to each message, and a peer cannot set it.
void Doorkeeper::take_request(zmq::message_t& part) {
  request_.push_back(part.to_string());
  if (part.more()) return;
  std::vector<std::string> request = std::exchange(request_, {});
  request.resize(kZapParts);
  const std::string key = key_text(request[kZapPublicKey]);
  const bool known = keyring_.rights_of(key) != nullptr;
  if (!known && refusals_.is_due(key, loop_.now())) {
    log_.warning("refused a peer at {}: its key {} is not in {}; if it is a cluster to link, see `kindred key trust`",
                 request[kZapAddress], key, path_);
  }
  const std::string_view status = known ? "200" : "400";
  const std::array reply{zmq::str_buffer("1.0"), zmq::buffer(std::as_const(request[kZapRequestId])),
                         zmq::buffer(status),    zmq::const_buffer(),
                         zmq::buffer(key),       zmq::const_buffer()};
  zmq::send_multipart(requests_, reply);
}

const PeerRights* Doorkeeper::rights_of(zmq::message_t& message) const {
  const char* key = zmq_msg_gets(message.handle(), "User-Id");
  return key == nullptr ? nullptr : keyring_.rights_of(key);
}

bool Doorkeeper::reread() {
  Result<Keyring> keyring = Keyring::read(path_);
  const std::string problem = keyring ? "" : keyring.error().message;
  if (std::exchange(file_problem_, problem) != problem && !keyring) {
    log_.warning("{}; going on with the keys that it held before", problem);
  }
  if (!keyring || *keyring == keyring_) return false;
  keyring_ = std::move(*keyring);
  log_.info("{} has changed: it holds {} keys of this cluster and {} of others", path_, keyring_.own.size(),
            keyring_.trusted.size());
  if (keyring_.own.front() != identity_) log_.warning("this node keeps its old key until it is restarted");
  return true;
}

}  // namespace kindred
