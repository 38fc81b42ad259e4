#include "host/hang_up.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <boost/asio/ip/tcp.hpp>

namespace kindred {
namespace {

bool is_connection_to(std::uint16_t port, int descriptor) {
  boost::asio::ip::tcp::endpoint name;
  auto size = static_cast<socklen_t>(name.capacity());
  if (::getsockname(descriptor, name.data(), &size) != 0) return false;
  const int family = name.data()->sa_family;
  return (family == AF_INET || family == AF_INET6) && name.port() == port;
}

}  // namespace

// ZeroMQ may close the descriptor at any moment, and its number be reused, so it is a copy that is checked and shut
// down, unless no descriptor is left for one. No file is copied, because closing the copy would release the process's
// locks on it.
void hang_up(std::uint16_t port, int descriptor) {
  if (!is_connection_to(port, descriptor)) return;
  const int copy = ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  const int checked = copy >= 0 ? copy : descriptor;
  if (is_connection_to(port, checked)) ::shutdown(checked, SHUT_RDWR);
  if (copy >= 0) ::close(copy);
}

}  // namespace kindred
