#pragma once

#include <memory>
#include <string>

#include "base/result.h"

struct ssl_ctx_st;

// TLS 1.2 and 1.3, by OpenSSL, whose headers stay in this folder.
namespace kindred::tls {

// What one side's connections have in common. Copies share it, and any thread may use them.
class Context {
 public:
  // Both files are PEM, and may be the same one. The certificate is followed by its intermediates.
  static Result<Context> for_server(const std::string& certificate_file, const std::string& key_file);

  // Trusts the authorities in that PEM file or, if none is named, the system's.
  static Result<Context> for_client(const std::string& ca_file);

  // The same for a server in Erlang before 18, such as Riak 2. That drops the connection if it is offered a signature
  // algorithm or a curve that it does not know, so this offers TLS 1.2 with only those that it knows.
  static Result<Context> for_client_of_old_erlang(const std::string& ca_file);

  // Trusts the certificates in this PEM text, and no others.
  static Result<Context> for_client_trusting(const std::string& pem);

 private:
  friend class Stream;

  explicit Context(ssl_ctx_st* handle);

  std::shared_ptr<ssl_ctx_st> handle_;
};

// The cause of this thread's last failure in OpenSSL, which is then forgotten.
[[nodiscard]] std::string take_failure();

}  // namespace kindred::tls
