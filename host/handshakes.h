#pragma once

#include <optional>
#include <zmq.hpp>

namespace kindred {

// How a connection's handshake ended. Failures are listed from the least to the most specific.
enum class Handshake {
  succeeded,
  cut_short,        // The other end closed the connection, or fell silent.
  garbled,          // What it sent cannot be decrypted, or is not ZeroMQ's protocol.
  other_mechanism,  // One end has a key, and the other has none.
  refused,          // It does not know this end's key.
};

// What has happened to one of a socket's connections.
struct LinkEvent {
  enum Kind { opened, handshake_ended, closed };  // An attempt to connect that fails is closed without being opened.

  Kind kind;
  int descriptor = -1;                       // If it was opened or closed.
  Handshake outcome = Handshake::succeeded;  // If its handshake ended.
};

// Tells of a socket's connections and their handshakes. Make it before the socket binds or connects, and destroy it
// before the socket.
class Handshakes {
 public:
  Handshakes(zmq::context_t& context, zmq::socket_t& watched);
  ~Handshakes();

  // Takes the oldest event from the queue, which has no limit.
  std::optional<LinkEvent> next();

  // For a SocketWatch beside next(). Only the first part of a report gives an event.
  zmq::socket_t& reports() { return reports_; }
  static std::optional<LinkEvent> event_in(const zmq::message_t& part);

 private:
  zmq::socket_t& watched_;
  zmq::socket_t reports_;
};

}  // namespace kindred
