#pragma once

#include <unordered_map>

#include "host/asio_loop.h"
#include "host/local_users.h"
#include "host/zap_handler.h"
#include "node/runtime/log.h"
#include "node/runtime/log_limiter.h"
#include "node/runtime/transport.h"

namespace kindred {

// Guards a peer port that has no link key: only frames from trusted users of this machine count.
//
// ZeroMQ accepts connections on its own thread, and names one only by its descriptor, which may be another's by the
// time that a frame is read. So connections are numbered as ZeroMQ reports them, and each is labelled, during its
// handshake, with the highest number so far. A descriptor with a number above a frame's label has been reused.
class LocalPeers {
 public:
  // `inbound` is not bound yet. `catch_up` calls note_accepted() for every connection that ZeroMQ has reported.
  LocalPeers(AsioLoop& loop, Log& log, zmq::context_t& context, zmq::socket_t& inbound, std::uint16_t port,
             LocalTrust trust, Task catch_up);

  LocalUsers& users() { return users_; }

  void note_accepted(int descriptor);

  // Of the connection that a message came through. Null unless its user is known to be trusted.
  [[nodiscard]] const PeerRights* rights_of(zmq::message_t& message) const;

 private:
  struct Accepted {
    std::uint64_t number = 0;
    bool trusted = false;
  };

  std::optional<std::string> label_for(const ZapHandler::Applicant& applicant);
  void turn_away(int descriptor, const Error& why);

  AsioLoop& loop_;
  Log& log_;
  std::uint16_t port_;
  Task catch_up_;
  PeerRights rights_;
  std::uint64_t accepted_ = 0;
  std::unordered_map<int, Accepted> latest_;  // By descriptor.
  LogLimiter refusals_;
  ZapHandler zap_;
  LocalUsers users_;
};

}  // namespace kindred
