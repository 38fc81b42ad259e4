#pragma once

#include <boost/asio/io_context.hpp>

#include "base/address.h"
#include "base/result.h"

namespace kindred {

// Opens one of several sockets that listen on the same port, among which the kernel deals the connections. The caller
// owns the descriptor. The `first` fails if any other program has the port, even one that offers to share it.
Result<int> listen_on_shared_port(boost::asio::io_context& io, const Address& numeric, bool first);

}  // namespace kindred
