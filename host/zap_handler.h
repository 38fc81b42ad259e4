#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/socket_watch.h"

namespace kindred {

// Answers the question that ZeroMQ asks about each inbound connection during its handshake (ZAP, its RFC 27).
//
// Having one also makes ZeroMQ refuse the first version of its protocol, which has no greeting. It would otherwise
// take any bytes for that, and find frames in the body of a browser's request.
class ZapHandler {
 public:
  struct Applicant {
    std::string host;
    std::string public_key;  // Its 32 bytes, if the socket uses CURVE.
  };

  // Gives the connection a label, or none to refuse it.
  using Judge = std::function<std::optional<std::string>(const Applicant&)>;

  // `inbound` is not bound yet. A context can have only one handler.
  ZapHandler(boost::asio::io_context& io, zmq::context_t& context, zmq::socket_t& inbound, Judge judge);

  // The label of the connection that a message came through. A peer cannot set it.
  [[nodiscard]] static std::string_view label_of(zmq::message_t& message);

 private:
  void take_request(zmq::message_t& part);

  Judge judge_;
  zmq::socket_t requests_;
  std::vector<std::string> request_;
  SocketWatch watch_;
};

}  // namespace kindred
