#include "host/key_authenticator.h"

#include <utility>

namespace kindred {

KeyAuthenticator::KeyAuthenticator(AsioLoop& loop, Log& log, zmq::context_t& context, zmq::socket_t& inbound,
                                   std::string path, Keyring keyring)
    : loop_(loop),
      log_(log),
      path_(std::move(path)),
      keyring_(std::move(keyring)),
      identity_(keyring_.own.front()),
      zap_(loop.io_context(), context, inbound, [this](const auto& applicant) { return label_for(applicant); }) {
  inbound.set(zmq::sockopt::curve_server, true);
  inbound.set(zmq::sockopt::curve_secretkey, key_bytes(identity_.secret_key));
  log_.info("links to peers are encrypted; this node's public key is {}", identity_.public_key);
}

// A connection's label is the key that it proved.
std::optional<std::string> KeyAuthenticator::label_for(const ZapHandler::Applicant& applicant) {
  std::string key = key_text(applicant.public_key);
  if (keyring_.rights_of(key) != nullptr) return key;
  if (refusals_.is_due(key, loop_.now())) {
    log_.warning("refused a peer at {}: its key {} is not in {}; if it is a cluster to link, see `kindred key trust`",
                 applicant.host, key, path_);
  }
  return std::nullopt;
}

const PeerRights* KeyAuthenticator::rights_of(zmq::message_t& message) const {
  return keyring_.rights_of(ZapHandler::label_of(message));
}

bool KeyAuthenticator::reread() {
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
