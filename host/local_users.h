#pragma once

#include <map>
#include <vector>

#include "base/thread_pool.h"
#include "host/local_trust.h"
#include "host/socket_owners.h"
#include "node/runtime/loop.h"

namespace kindred {

// Decides whether the user at the other end of a connection is trusted, as PostgreSQL's peer authentication does.
// It is used on one loop, which must have stopped before this is destroyed.
class LocalUsers {
 public:
  LocalUsers(Loop& loop, LocalTrust trust) : loop_(loop), trust_(trust) {}

  [[nodiscard]] LocalTrust trust() const { return trust_; }

  // Answers at once for root and the node's own user. Others are looked up afresh in the system's user database, on
  // another thread. ErrorCode::forbidden names a user who is not trusted; see SocketOwners for the other errors.
  // `socket` is not used after the call returns.
  void check(int socket, Callback<Ok> done);

 private:
  Loop& loop_;
  LocalTrust trust_;
  SocketOwners owners_;
  std::map<uid_t, std::vector<Callback<Ok>>> waiting_;  // They hold connections, so they stay on the loop.
  ThreadPool name_service_{"users"};                    // Last, so that its thread is joined first.
};

}  // namespace kindred
