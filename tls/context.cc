#include "tls/context.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <system_error>

namespace kindred::tls {
namespace {

constexpr long kResumableSessions = 10'000;
constexpr long kSessionSeconds = 3600;

Error unusable(const std::string& what, const std::string& path, const std::string& wanted) {
  const bool unreadable = ERR_SYSTEM_ERROR(ERR_peek_error());
  return {ErrorCode::invalid,
          "cannot use " + path + " as the " + what + ": " + take_failure() + (unreadable ? "" : "; it must " + wanted)};
}

}  // namespace

Context::Context(ssl_ctx_st* handle) : handle_(handle, SSL_CTX_free) {
  if (handle == nullptr) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(handle, TLS1_2_VERSION);
  // Both of Kindred's protocols say how long a message is, so one that is cut short is noticed without TLS's help.
  SSL_CTX_set_options(handle, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(handle,
                   SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(handle, 1);
}

Result<Context> Context::for_server(const std::string& certificate_file, const std::string& key_file) {
  ERR_clear_error();
  Context context(SSL_CTX_new(TLS_server_method()));
  SSL_CTX* handle = context.handle_.get();
  // The last two are the best that Riak's official Node.js client offers with TLS 1.2.
  SSL_CTX_set_cipher_list(handle, "ECDHE+AESGCM:ECDHE+CHACHA20:DHE-RSA-AES128-SHA256:DHE-RSA-AES256-SHA256");
  SSL_CTX_set_options(handle, SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_dh_auto(handle, 1);
  // With SSL_OP_NO_TICKET a ticket only names a session in this cache, so there is no long-lived key that would open
  // recorded traffic.
  SSL_CTX_set_session_cache_mode(handle, SSL_SESS_CACHE_SERVER);
  SSL_CTX_sess_set_cache_size(handle, kResumableSessions);
  SSL_CTX_set_timeout(handle, kSessionSeconds);
  SSL_CTX_set_num_tickets(handle, 1);
  // OpenSSL would otherwise ask the terminal for a key's passphrase.
  SSL_CTX_set_default_passwd_cb(handle, [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(handle, certificate_file.c_str()) != 1) {
    return unusable("TLS certificate", certificate_file, "hold the node's certificate and its intermediates, as PEM");
  }
  if (SSL_CTX_use_PrivateKey_file(handle, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(handle) != 1) {
    return unusable("TLS key", key_file, "hold the key of " + certificate_file + ", as PEM with no passphrase");
  }
  return context;
}

Result<Context> Context::for_client(const std::string& ca_file) {
  ERR_clear_error();
  Context context(SSL_CTX_new(TLS_client_method()));
  SSL_CTX* handle = context.handle_.get();
  SSL_CTX_set_verify(handle, SSL_VERIFY_PEER, nullptr);
  if (ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(handle);
  } else if (SSL_CTX_load_verify_file(handle, ca_file.c_str()) != 1) {
    return unusable("certificate authority", ca_file, "hold certificates, as PEM");
  }
  return context;
}

Result<Context> Context::for_client_of_old_erlang(const std::string& ca_file) {
  Result<Context> context = for_client(ca_file);
  if (!context) return context;
  SSL_CTX* handle = context->handle_.get();
  SSL_CTX_set_max_proto_version(handle, TLS1_2_VERSION);
  SSL_CTX_set1_sigalgs_list(handle, "ECDSA+SHA256:ECDSA+SHA384:ECDSA+SHA512:RSA+SHA256:RSA+SHA384:RSA+SHA512");
  SSL_CTX_set1_groups_list(handle, "P-256:P-384:P-521");
  // Its Diffie-Hellman group has 1,024 bits, which OpenSSL would refuse only after the server had chosen it.
  SSL_CTX_set_cipher_list(handle, "DEFAULT:!kDHE");
  return context;
}

Result<Context> Context::for_client_trusting(const std::string& pem) {
  Context context(SSL_CTX_new(TLS_client_method()));
  SSL_CTX* handle = context.handle_.get();
  SSL_CTX_set_verify(handle, SSL_VERIFY_PEER, nullptr);
  const std::unique_ptr<BIO, int (*)(BIO*)> text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  int trusted = 0;
  char no_passphrase[] = "";
  while (X509* certificate = PEM_read_bio_X509(text.get(), nullptr, nullptr, no_passphrase)) {
    trusted += X509_STORE_add_cert(SSL_CTX_get_cert_store(handle), certificate);
    X509_free(certificate);
  }
  ERR_clear_error();
  if (trusted == 0) return Error{ErrorCode::invalid, "the authorities to trust must be certificates, as PEM"};
  return context;
}

std::string take_failure() {
  const unsigned long first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) return std::generic_category().message(ERR_GET_REASON(first));
  const char* reason = ERR_reason_error_string(first);
  return reason != nullptr ? reason : "the connection was lost";
}

}  // namespace kindred::tls
