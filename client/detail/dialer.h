#pragma once

#include <memory>
#include <optional>

#include "client/detail/connection.h"

namespace kindred::client {

// Opens connections that are alike. Copies share what was loaded for TLS, and any thread may use them.
class Dialer {
 public:
  explicit Dialer(const ClientOptions& options = {});

  // Why no connection can be opened, if the authority's file is of no use.
  [[nodiscard]] Status status() const;

  // Each has TLS if the options ask for it. The first also logs in, and fails with ErrorCode::forbidden if that is
  // refused. The second speaks no protocol.
  Result<std::unique_ptr<Connection>> open(const Address& address, Instant deadline) const;
  Result<std::unique_ptr<Connection>> open_bare(const Address& address, Instant deadline) const;

  [[nodiscard]] const Security& security() const { return security_; }

 private:
  Status log_in(Connection& connection, Instant deadline) const;

  Security security_;
  std::size_t max_reply_bytes_;
  std::optional<Result<tls::Context>> tls_;
};

}  // namespace kindred::client
