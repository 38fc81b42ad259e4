#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/address.h"
#include "client/types/options.h"
#include "proto/riak/frame.h"
#include "ring/key.h"
#include "tls/stream.h"

namespace kindred::client {

// One TCP connection to a node, used by one thread at a time. After any error it must be dropped. Errors are
// ErrorCode::timeout or unavailable, and name the node. See Dialer for how to get one.
class Connection {
 public:
  static Result<std::unique_ptr<Connection>> open(const Address& address, std::size_t max_reply_bytes,
                                                  Instant deadline);

  Connection(int socket, Address address, std::size_t max_reply_bytes);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  Status start_tls(const tls::Context& context, Instant deadline);

  Status send(std::string_view bytes, Instant deadline);
  Status send(riak::Code code, const google::protobuf::MessageLite& request, Instant deadline);

  // A frame is valid until the next call.
  Result<riak::Frame> receive(Instant deadline);

  // False if the node has closed it, or has sent something that nobody asked for.
  [[nodiscard]] bool is_quiet() const;

  // For a caller that watches many connections. It calls one of the last two when the descriptor is ready, and may
  // find that too little has come. read_ready() is for other protocols, without TLS.
  [[nodiscard]] int descriptor() const { return socket_; }
  Result<std::optional<riak::Frame>> receive_ready();
  Result<std::size_t> read_ready(std::span<char> space);

  [[nodiscard]] Error failure(const std::string& cause, ErrorCode code = ErrorCode::unavailable) const;

 private:
  [[nodiscard]] bool has_pending() const { return tls_ && tls_->has_pending(); }
  Result<std::optional<riak::Frame>> next_frame();
  Result<tls::Step> try_read(std::span<char> space);
  Result<tls::Step> try_write(std::string_view bytes);
  [[nodiscard]] Result<tls::Step> checked(tls::Step step) const;

  // Repeats `attempt` for as long as it asks to wait, and gives its count of bytes, which is zero if the stream ended.
  template <typename Attempt>
  Result<std::size_t> retry_until_ready(Attempt attempt, Instant deadline);

  Status wait_for(short event, Instant deadline) const;

  int socket_;
  Address address_;
  std::optional<tls::Stream> tls_;
  riak::FrameReader reader_;
};

// The body of a reply of the expected kind. An error frame gives its error, and any other ErrorCode::damaged.
Result<std::string_view> body_of(const riak::Frame& reply, riak::Code expected);

// Names the bucket in a request. The default type is left out, since a Riak from before bucket types knows none.
template <typename Request>
void set_bucket(Request& request, const BucketId& bucket) {
  request.set_bucket(bucket.name);
  if (bucket.type != kDefaultType) request.set_type(bucket.type);
}

// Whether the host is one of this machine's own addresses.
[[nodiscard]] bool is_local(const Address& address);

// Rounded up, and never negative.
[[nodiscard]] int millis_until(Instant deadline);

}  // namespace kindred::client
