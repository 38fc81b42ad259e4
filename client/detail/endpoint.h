#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "client/detail/dialer.h"

namespace kindred::client {

// One node as the client sees it: its idle connections, and whether it has failed lately. Thread-safe.
class Endpoint {
 public:
  // The options and the dialer must outlive it.
  Endpoint(Address address, const ClientOptions& options, const Dialer& dialer);

  // An idle connection, or a new one.
  Result<std::unique_ptr<Connection>> take(Instant deadline);

  // Only for a connection with no reply outstanding.
  void give_back(std::unique_ptr<Connection> connection);

  // Makes the router prefer other nodes for a while, and closes its idle connections.
  void note_failure();

  [[nodiscard]] bool failed_lately(Instant now) const { return now < avoided_until_.load(); }
  [[nodiscard]] bool is_local() const { return local_; }
  [[nodiscard]] const Address& address() const { return address_; }

 private:
  const Address address_;
  const ClientOptions& options_;
  const Dialer& dialer_;
  const bool local_;
  std::atomic<Instant> avoided_until_{};
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace kindred::client
