#include "client/detail/connection.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>

namespace kindred::client {
namespace {

using State = tls::Step::State;
using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

// Null if the host is unknown.
AddressList resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) found = nullptr;
  return {found, freeaddrinfo};
}

int socket_for(const addrinfo& target) {
  return socket(target.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

std::string cause_of(int error) { return std::generic_category().message(error); }

constexpr const char* kClosed = "it closed the connection";

bool must_wait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Result<std::unique_ptr<Connection>> Connection::open(const Address& address, std::size_t max_reply_bytes,
                                                     Instant deadline) {
  Error last{ErrorCode::unavailable, "node " + address.text() + ": its host name is unknown"};
  const AddressList targets = resolve(address.host, address.port);
  for (const addrinfo* target = targets.get(); target != nullptr; target = target->ai_next) {
    const int socket = socket_for(*target);
    int error = socket < 0 || connect(socket, target->ai_addr, target->ai_addrlen) != 0 ? errno : 0;
    auto connection = std::make_unique<Connection>(socket, address, max_reply_bytes);
    if (error == EINPROGRESS) {
      if (Status ready = connection->wait_for(POLLOUT, deadline); !ready) return ready.error();
      socklen_t size = sizeof error;
      getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
    }
    if (error == 0) {
      const int on = 1;
      setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      return connection;
    }
    last = connection->failure(cause_of(error));
  }
  return last;
}

Connection::Connection(int socket, Address address, std::size_t max_reply_bytes)
    : socket_(socket), address_(std::move(address)), reader_(max_reply_bytes) {}

Connection::~Connection() {
  if (socket_ >= 0) close(socket_);
}

template <typename Attempt>
Result<std::size_t> Connection::retry_until_ready(Attempt attempt, Instant deadline) {
  for (;;) {
    const Result<tls::Step> step = attempt();
    if (!step) return step.error();
    if (step->state == State::done || step->state == State::ended) return step->bytes;
    if (Status ready = wait_for(step->state == State::wants_read ? POLLIN : POLLOUT, deadline); !ready) {
      return ready.error();
    }
  }
}

Status Connection::start_tls(const tls::Context& context, Instant deadline) {
  // Plain bytes that are buffered now would later be taken for bytes that came over TLS.
  if (reader_.in_mid_frame()) return failure("it sent bytes ahead of the TLS handshake");
  tls_.emplace(context, socket_, address_.host);
  const auto shake_hands = [this]() -> Result<tls::Step> {
    const tls::Step step = tls_->handshake();
    if (step.state != State::ended) return step;
    return failure("TLS failed: " + (tls_->failure().empty() ? kClosed : tls_->failure()));
  };
  const Result<std::size_t> done = retry_until_ready(shake_hands, deadline);
  return done ? Status(Ok{}) : done.error();
}

Status Connection::send(std::string_view bytes, Instant deadline) {
  while (!bytes.empty()) {
    const Result<std::size_t> sent = retry_until_ready([&] { return try_write(bytes); }, deadline);
    if (!sent) return sent.error();
    if (*sent == 0) return failure(kClosed);
    bytes.remove_prefix(*sent);
  }
  return Ok{};
}

Status Connection::send(riak::Code code, const google::protobuf::MessageLite& request, Instant deadline) {
  std::string frame;
  riak::append_frame(frame, code, request);
  return send(frame, deadline);
}

Result<std::optional<riak::Frame>> Connection::next_frame() {
  auto frame = reader_.next();
  if (!frame) return failure(frame.error().message + "; is that its protobuf port?");
  return frame;
}

Result<std::optional<riak::Frame>> Connection::receive_ready() {
  for (;;) {
    const Result<std::size_t> received = read_ready(reader_.space());
    if (!received) return received.error();
    reader_.commit(*received);
    auto frame = next_frame();
    if (!frame || *frame || *received == 0 || !has_pending()) return frame;
  }
}

Result<riak::Frame> Connection::receive(Instant deadline) {
  for (;;) {
    const auto frame = next_frame();
    if (!frame) return frame.error();
    if (*frame) return **frame;
    if (Status ready = has_pending() ? Ok{} : wait_for(POLLIN, deadline); !ready) return ready.error();
    const std::span<char> space = reader_.space();
    const Result<std::size_t> received = retry_until_ready([&] { return try_read(space); }, deadline);
    if (!received) return received.error();
    if (*received == 0) return failure(kClosed);
    reader_.commit(*received);
  }
}

Result<std::size_t> Connection::read_ready(std::span<char> space) {
  const Result<tls::Step> step = try_read(space);
  if (!step) return step.error();
  if (step->state == State::ended) return failure(kClosed);
  return step->bytes;
}

bool Connection::is_quiet() const {
  pollfd watched{.fd = socket_, .events = POLLIN};
  return !reader_.in_mid_frame() && !has_pending() && poll(&watched, 1, 0) == 0;
}

Result<tls::Step> Connection::try_read(std::span<char> space) {
  if (tls_) return checked(tls_->read(space));
  const ssize_t received = recv(socket_, space.data(), space.size(), 0);
  if (received >= 0) return tls::Step{received > 0 ? State::done : State::ended, static_cast<std::size_t>(received)};
  if (must_wait()) return tls::Step{State::wants_read};
  return failure(cause_of(errno));
}

Result<tls::Step> Connection::try_write(std::string_view bytes) {
  if (tls_) return checked(tls_->write(bytes));
  const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent >= 0) return tls::Step{State::done, static_cast<std::size_t>(sent)};
  if (must_wait()) return tls::Step{State::wants_write};
  return failure(cause_of(errno));
}

Result<tls::Step> Connection::checked(tls::Step step) const {
  if (step.state == State::ended && !tls_->failure().empty()) return failure(tls_->failure());
  return step;
}

Status Connection::wait_for(short event, Instant deadline) const {
  pollfd watched{.fd = socket_, .events = event};
  for (;;) {
    const int ready = poll(&watched, 1, millis_until(deadline));
    if (ready > 0) return Ok{};
    if (ready == 0) return failure("it did not answer in time", ErrorCode::timeout);
    if (errno != EINTR) return failure(cause_of(errno));
  }
}

Error Connection::failure(const std::string& cause, ErrorCode code) const {
  return {code, "node " + address_.text() + ": " + cause};
}

Result<std::string_view> body_of(const riak::Frame& reply, riak::Code expected) {
  if (reply.code == expected) return reply.body;
  if (reply.code != riak::Code::error_resp)
    return Error{ErrorCode::damaged, "a node answered with another kind of message"};
  Error error = riak::parse_error(reply.body);
  // It came before the node had read whether errors should be typed.
  if (error.message.starts_with("Security is enabled")) error.code = ErrorCode::forbidden;
  return error;
}

bool is_local(const Address& address) {
  const AddressList targets = resolve(address.host, 0);
  if (!targets) return false;
  // Only a machine's own addresses can be bound.
  const int socket = socket_for(*targets);
  if (socket < 0) return false;
  const bool bound = bind(socket, targets->ai_addr, targets->ai_addrlen) == 0;
  close(socket);
  return bound;
}

int millis_until(Instant deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - from_now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
}

}  // namespace kindred::client
