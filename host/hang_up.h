#pragma once

#include <cstdint>

namespace kindred {

// Ends a connection that ZeroMQ accepted on `port`, for which ZeroMQ has no call. It then closes the descriptor itself.
// Nothing happens if the descriptor has become something else.
void hang_up(std::uint16_t port, int descriptor);

}  // namespace kindred
