#pragma once

#include <sys/types.h>

#include "base/result.h"

namespace kindred {

// Asks the kernel, through sock_diag(7), which user holds the other end of a TCP connection within this machine.
// It never blocks. One thread at a time may use it.
class SocketOwners {
 public:
  SocketOwners() = default;
  SocketOwners(const SocketOwners&) = delete;
  SocketOwners& operator=(const SocketOwners&) = delete;
  ~SocketOwners();

  // ErrorCode::unavailable if no process here holds that end: it was closed, has not been accepted yet, or is on
  // another machine. ErrorCode::io if the kernel cannot be asked.
  Result<uid_t> other_end_of(int socket);

 private:
  int netlink_ = -1;
};

}  // namespace kindred
