#include "client/detail/endpoint.h"

namespace kindred::client {
namespace {

// Long enough that calls which wait for a silent node are a small share of all calls.
constexpr int kAttemptsAvoided = 5;

}  // namespace

Endpoint::Endpoint(Address address, const ClientOptions& options, const Dialer& dialer)
    : address_(std::move(address)), options_(options), dialer_(dialer), local_(client::is_local(address_)) {}

Result<std::unique_ptr<Connection>> Endpoint::take(Instant deadline) {
  for (std::unique_lock lock(mutex_); !idle_.empty(); lock.lock()) {
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    if (connection->is_quiet()) return connection;
  }
  return dialer_.open(address_, deadline);
}

void Endpoint::give_back(std::unique_ptr<Connection> connection) {
  avoided_until_ = Instant();
  const std::lock_guard lock(mutex_);
  if (idle_.size() < options_.idle_connections) idle_.push_back(std::move(connection));
}

void Endpoint::note_failure() {
  avoided_until_ = from_now(kAttemptsAvoided * options_.attempt_timeout);
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace kindred::client
