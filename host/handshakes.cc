#include "host/handshakes.h"

#include <atomic>
#include <cstring>

namespace kindred {
namespace {

Handshake outcome_of(std::uint16_t event, std::uint32_t detail) {
  switch (event) {
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
      return Handshake::succeeded;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
      return Handshake::refused;
    case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
      return detail == ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH ? Handshake::other_mechanism : Handshake::garbled;
    default:
      return Handshake::cut_short;
  }
}

}  // namespace

Handshakes::Handshakes(zmq::context_t& context, zmq::socket_t& watched)
    : watched_(watched), reports_(context, zmq::socket_type::pair) {
  static std::atomic<std::uint64_t> monitors = 0;  // A name is freed only some time after its socket.
  const std::string name = "inproc://handshakes-" + std::to_string(++monitors);
  reports_.set(zmq::sockopt::linger, 0);
  reports_.set(zmq::sockopt::rcvhwm, 0);  // ZeroMQ's one thread would wait for room, and all links with it.
  reports_.connect(name);
  constexpr int kEvents = ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                          ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_ACCEPTED |
                          ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CLOSED;
  if (zmq_socket_monitor(watched_.handle(), name.c_str(), kEvents) != 0) throw zmq::error_t();
}

// Stops the monitor, or ZeroMQ's I/O thread would block for ever on a report to the closed socket.
Handshakes::~Handshakes() { zmq_socket_monitor(watched_.handle(), nullptr, 0); }

std::optional<LinkEvent> Handshakes::next() {
  zmq::message_t part;
  while (zmq_msg_recv(part.handle(), reports_.handle(), ZMQ_DONTWAIT) >= 0) {
    if (const std::optional<LinkEvent> event = event_in(part)) return event;
  }
  return std::nullopt;
}

std::optional<LinkEvent> Handshakes::event_in(const zmq::message_t& part) {
  std::uint16_t event = 0;
  std::uint32_t detail = 0;
  if (!part.more() || part.size() != sizeof event + sizeof detail) return std::nullopt;
  std::memcpy(&event, part.data(), sizeof event);
  std::memcpy(&detail, part.data<char>() + sizeof event, sizeof detail);
  if (event == ZMQ_EVENT_ACCEPTED || event == ZMQ_EVENT_CONNECTED) {
    return LinkEvent{.kind = LinkEvent::opened, .descriptor = static_cast<int>(detail)};
  }
  if (event == ZMQ_EVENT_DISCONNECTED || event == ZMQ_EVENT_CLOSED) {
    return LinkEvent{.kind = LinkEvent::closed, .descriptor = static_cast<int>(detail)};
  }
  return LinkEvent{.kind = LinkEvent::handshake_ended, .outcome = outcome_of(event, detail)};
}

}  // namespace kindred
