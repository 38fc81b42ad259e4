#include "host/zap_handler.h"

#include <array>
#include <utility>
#include <zmq_addon.hpp>

namespace kindred {
namespace {

// The parts of a request. Only one for the CURVE mechanism has the last.
constexpr std::size_t kZapRequestId = 1;
constexpr std::size_t kZapAddress = 3;
constexpr std::size_t kZapPublicKey = 6;
constexpr std::size_t kZapParts = 7;

}  // namespace

ZapHandler::ZapHandler(boost::asio::io_context& io, zmq::context_t& context, zmq::socket_t& inbound, Judge judge)
    : judge_(std::move(judge)),
      requests_(context, zmq::socket_type::rep),
      watch_(io, requests_, [this](zmq::message_t& part) { take_request(part); }) {
  requests_.set(zmq::sockopt::linger, 0);
  requests_.bind("inproc://zeromq.zap.01");
  inbound.set(zmq::sockopt::zap_domain, "kindred");
}

// The label travels as the reply's user id.
void ZapHandler::take_request(zmq::message_t& part) {
  request_.push_back(part.to_string());
  if (part.more()) return;
  std::vector<std::string> request = std::exchange(request_, {});
  request.resize(kZapParts);
  const std::optional<std::string> label = judge_({request[kZapAddress], request[kZapPublicKey]});
  const std::string_view status = label ? "200" : "400";
  const std::string user_id = label.value_or("");
  const std::array reply{zmq::str_buffer("1.0"), zmq::buffer(std::as_const(request[kZapRequestId])),
                         zmq::buffer(status),    zmq::const_buffer(),
                         zmq::buffer(user_id),   zmq::const_buffer()};
  zmq::send_multipart(requests_, reply);
}

std::string_view ZapHandler::label_of(zmq::message_t& message) {
  const char* label = zmq_msg_gets(message.handle(), "User-Id");
  return label != nullptr ? label : "";
}

}  // namespace kindred
