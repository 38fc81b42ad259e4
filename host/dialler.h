#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/handshakes.h"
#include "host/keyring.h"
#include "host/local_users.h"
#include "host/name_lookup.h"

namespace kindred {

// Keeps a DEALER socket connected to one address. ZeroMQ alone would give up for good after some failed handshakes,
// and can expect only one key of the other end, which has several while a key is being changed. It would also look a
// name up on the one thread that carries every link, so it is given only numbers.
class Dialler {
 public:
  struct Keys {
    KeyPair own;
    std::vector<std::string> theirs;  // The other end must prove one of these. With none, nothing is dialled.
  };

  // Unless `users` is null, nothing is sent to a listener until they have found its user to be trusted.
  // This and the functions below throw zmq::error_t if the address is malformed or no descriptors are left.
  Dialler(zmq::context_t& context, const std::string& address, std::optional<Keys> keys, LocalUsers* users);

  // As of the last check().
  [[nodiscard]] bool is_open() const {
    return connection_ && connection_->open && (users_ == nullptr || connection_->trusted);
  }

  // False if there is no connection, or its queue is full.
  bool send(zmq::message_t& message) {
    return connection_ && (users_ == nullptr || connection_->trusted) &&
           zmq_msg_send(message.handle(), connection_->socket.handle(), ZMQ_DONTWAIT) >= 0;
  }

  // Dials again if that is due. To be called now and then, and often while nothing can be sent.
  void check(Instant now);

  // Hangs up unless the other end's key is among these.
  void expect(std::vector<std::string> theirs);

  // Why the name is unknown, handshakes keep failing, or the listener is not trusted. Empty otherwise.
  [[nodiscard]] std::string obstacle() const;

 private:
  struct Connection {
    explicit Connection(zmq::context_t& context)
        : socket(context, zmq::socket_type::dealer), handshakes(context, socket) {}

    zmq::socket_t socket;
    Handshakes handshakes;
    bool open = false;

    // For checking the listener's user. Such a socket connects only once, so that one verdict holds for all its frames.
    int descriptor = -1;
    bool closed = false;
    bool trusted = false;
    std::optional<Instant> deadline;
    std::shared_ptr<std::optional<Status>> verdict = std::make_shared<std::optional<Status>>();
  };

  void follow_name(Instant now);
  void dial();
  [[nodiscard]] std::optional<Handshake> take_events();
  void check_listener(Instant now);
  void hang_up(Instant next_dial);
  [[nodiscard]] std::size_t choices() const { return keys_ ? keys_->theirs.size() : 1; }

  zmq::context_t& context_;
  NameLookup name_;
  std::optional<Address> target_;  // What the name stands for.
  std::optional<Keys> keys_;
  LocalUsers* users_;
  std::size_t choice_ = 0;  // Among their keys.
  std::unique_ptr<Connection> connection_;
  Instant next_dial_{};

  // Since the last handshake that succeeded.
  std::size_t failures_ = 0;
  Handshake cause_ = Handshake::succeeded;

  // Connections in a row that were dropped because the listener's user is not trusted.
  std::size_t untrusted_listeners_ = 0;
  std::string why_untrusted_;
};

}  // namespace kindred
