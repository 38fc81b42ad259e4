#pragma once

#include "delivery/courier.h"
#include "node/runtime/loop.h"

namespace boost::asio {
class io_context;
}

namespace kindred::delivery {

// Speaks HTTP/1.1, over TLS with a verified certificate for an https URL, and keeps its connections. `io` is what
// `loop` runs.
std::unique_ptr<Courier> make_http_courier(boost::asio::io_context& io, Loop& loop);

}  // namespace kindred::delivery
