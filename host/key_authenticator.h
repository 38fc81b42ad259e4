#pragma once

#include "host/asio_loop.h"
#include "host/keyring.h"
#include "host/zap_handler.h"
#include "node/runtime/log.h"
#include "node/runtime/log_limiter.h"

namespace kindred {

// Holds a node's keys, and lets in only the connections that prove one of those in its key file.
class KeyAuthenticator {
 public:
  // `keyring` is what the file at `path` holds now. Makes `inbound`, which is not bound yet, a CURVE server.
  KeyAuthenticator(AsioLoop& loop, Log& log, zmq::context_t& context, zmq::socket_t& inbound, std::string path,
                   Keyring keyring);

  // The key that this node proves. It stays until the node restarts, because a bound socket cannot change its key.
  [[nodiscard]] const KeyPair& identity() const { return identity_; }
  [[nodiscard]] const Keyring& keyring() const { return keyring_; }

  // Of the connection that a message came through. Null if its key has been removed since.
  [[nodiscard]] const PeerRights* rights_of(zmq::message_t& message) const;

  // Whether the file has changed. If it has become unusable, that is logged and the keys stay as they were.
  bool reread();

 private:
  std::optional<std::string> label_for(const ZapHandler::Applicant& applicant);

  AsioLoop& loop_;
  Log& log_;
  std::string path_;
  Keyring keyring_;
  KeyPair identity_;
  std::string file_problem_;
  LogLimiter refusals_;
  ZapHandler zap_;
};

}  // namespace kindred
