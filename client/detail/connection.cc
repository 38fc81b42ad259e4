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

bool must_wait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Result<std::unique_ptr<Connection>> Connection::open(const Address& address, const ClientOptions& options,
                                                     Instant deadline) {
  Error last{ErrorCode::unavailable, "node " + address.text() + ": its host name is unknown"};
  const AddressList targets = resolve(address.host, address.port);
  for (const addrinfo* target = targets.get(); target != nullptr; target = target->ai_next) {
    const int socket = socket_for(*target);
    int error = socket < 0 || connect(socket, target->ai_addr, target->ai_addrlen) != 0 ? errno : 0;
    auto connection = std::make_unique<Connection>(socket, address, options.max_reply_bytes);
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

Status Connection::send(std::string_view frames, Instant deadline) {
  while (!frames.empty()) {
    const ssize_t sent = ::send(socket_, frames.data(), frames.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      frames.remove_prefix(sent);
    } else if (!must_wait()) {
      return failure(cause_of(errno));
    } else if (Status ready = wait_for(POLLOUT, deadline); !ready) {
      return ready;
    }
  }
  return Ok{};
}

Result<riak::Frame> Connection::receive(Instant deadline) {
  for (;;) {
    const auto frame = reader_.next();
    if (!frame) return failure(frame.error().message + "; is that its protobuf port?");
    if (*frame) return **frame;
    if (Status ready = wait_for(POLLIN, deadline); !ready) return ready.error();
    const std::span<char> space = reader_.space();
    const ssize_t received = recv(socket_, space.data(), space.size(), 0);
    if (received == 0) return failure("it closed the connection");
    if (received < 0 && !must_wait()) return failure(cause_of(errno));
    if (received > 0) reader_.commit(received);
  }
}

bool Connection::is_quiet() const {
  pollfd watched{.fd = socket_, .events = POLLIN};
  return !reader_.in_mid_frame() && poll(&watched, 1, 0) == 0;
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
