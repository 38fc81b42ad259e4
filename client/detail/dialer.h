#pragma once

#include <memory>
#include <optional>

#include "client/detail/connection.h"

namespace kindred::client {

// Opens connections that are alike. Copies share what was loaded for TLS, and any thread may use them.
class Dialer {
 public:
  using MakeTlsContext = Result<tls::Context> (*)(const std::string& ca_file);

  explicit Dialer(const ClientOptions& options = {}, MakeTlsContext make_tls_context = tls::Context::for_client);

  // Why no connection can be opened, if the authority's file is of no use.
  [[nodiscard]] Status status() const;

  // With TLS and a login if the options ask for them. ErrorCode::forbidden if the login is refused.
  Result<std::unique_ptr<Connection>> open(const Address& address, Instant deadline) const;

 private:
  Status log_in(Connection& connection, Instant deadline) const;

  Security security_;
  std::size_t max_reply_bytes_;
  std::optional<Result<tls::Context>> tls_;
};

}  // namespace kindred::client
