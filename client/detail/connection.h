#pragma once

#include <memory>
#include <string_view>

#include "base/address.h"
#include "client/options.h"
#include "proto/riak/frame.h"

namespace kindred::client {

// One TCP connection to a node, used by one thread at a time. After any error it must be dropped. Errors are
// ErrorCode::timeout or unavailable, and name the node.
class Connection {
 public:
  static Result<std::unique_ptr<Connection>> open(const Address& address, const ClientOptions& options,
                                                  Instant deadline);

  Connection(int socket, Address address, std::size_t max_reply_bytes);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  Status send(std::string_view frames, Instant deadline);

  // The frame is valid until the next call.
  Result<riak::Frame> receive(Instant deadline);

  // False if the node has closed it, or has sent something that nobody asked for.
  [[nodiscard]] bool is_quiet() const;

  // For a caller that watches many connections, and so reads them itself.
  [[nodiscard]] int descriptor() const { return socket_; }

 private:
  Status wait_for(short event, Instant deadline) const;
  [[nodiscard]] Error failure(const std::string& cause, ErrorCode code = ErrorCode::unavailable) const;

  int socket_;
  Address address_;
  riak::FrameReader reader_;
};

// Whether the host is one of this machine's own addresses.
[[nodiscard]] bool is_local(const Address& address);

// Rounded up, and never negative.
[[nodiscard]] int millis_until(Instant deadline);

}  // namespace kindred::client
