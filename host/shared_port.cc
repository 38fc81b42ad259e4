#include "host/shared_port.h"

#include <fcntl.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>

namespace kindred {

Result<int> listen_on_shared_port(boost::asio::io_context& io, const Address& numeric, bool first) {
  using boost::asio::ip::tcp;
  constexpr int kBacklog = 1024;
  try {
    const tcp::endpoint endpoint(boost::asio::ip::make_address(numeric.host), numeric.port);
    tcp::acceptor acceptor(io, endpoint.protocol());
    const auto share = [descriptor = acceptor.native_handle(), on = 1] {
      ::setsockopt(descriptor, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    };
    ::fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
    acceptor.non_blocking(true);
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    if (numeric.is_ipv6()) acceptor.set_option(boost::asio::ip::v6_only(false));
    if (!first) share();
    acceptor.bind(endpoint);
    if (first) share();
    acceptor.listen(kBacklog);
    return acceptor.release();
  } catch (const boost::system::system_error& failure) {
    return Error{ErrorCode::io, failure.code().message()};
  }
}

}  // namespace kindred
