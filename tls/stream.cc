#include "tls/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

namespace kindred::tls {
namespace {

int send_quietly(BIO* socket, const char* bytes, int size) {
  const auto descriptor = static_cast<int>(BIO_get_fd(socket, nullptr));
  const auto sent = static_cast<int>(::send(descriptor, bytes, static_cast<std::size_t>(size), MSG_NOSIGNAL));
  BIO_clear_retry_flags(socket);
  if (BIO_sock_should_retry(sent) != 0) BIO_set_retry_write(socket);
  return sent;
}

// OpenSSL's own, but for its writes, which raise SIGPIPE and so could end a program that links the client library.
const BIO_METHOD* quiet_socket() {
  static const BIO_METHOD* const kMethod = [] {
    const BIO_METHOD* own = BIO_s_socket();
    BIO_METHOD* method = BIO_meth_new(BIO_TYPE_SOCKET, "quiet socket");
    BIO_meth_set_create(method, BIO_meth_get_create(own));
    BIO_meth_set_destroy(method, BIO_meth_get_destroy(own));
    BIO_meth_set_ctrl(method, BIO_meth_get_ctrl(own));
    BIO_meth_set_read(method, BIO_meth_get_read(own));
    BIO_meth_set_write(method, send_quietly);
    return method;
  }();
  return kMethod;
}

// OpenSSL forgets the session of a connection that ends without a close_notify, as most do. One that ends with a fatal
// alert has been forgotten by now.
void free_keeping_session(SSL* handle) {
  SSL_set_shutdown(handle, SSL_SENT_SHUTDOWN);
  SSL_free(handle);
}

}  // namespace

Stream::Stream(const Context& context, int socket) : handle_(SSL_new(context.handle_.get()), free_keeping_session) {
  BIO* wire = handle_ ? BIO_new(quiet_socket()) : nullptr;
  if (wire == nullptr) throw std::bad_alloc();
  BIO_set_fd(wire, socket, BIO_NOCLOSE);
  SSL_set_bio(handle_.get(), wire, wire);
  SSL_set_accept_state(handle_.get());
}

Stream::Stream(const Context& context, int socket, const std::string& host) : Stream(context, socket) {
  SSL_set_connect_state(handle_.get());
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(handle_.get()), host.c_str()) == 1) return;
  if (SSL_set1_host(handle_.get(), host.c_str()) != 1) throw std::bad_alloc();
  SSL_set_tlsext_host_name(handle_.get(), host.c_str());
}

Step Stream::handshake() {
  ERR_clear_error();
  return outcome(SSL_do_handshake(handle_.get()), 0);
}

Step Stream::read(std::span<char> space) {
  ERR_clear_error();
  std::size_t bytes = 0;
  const int returned = SSL_read_ex(handle_.get(), space.data(), space.size(), &bytes);
  return outcome(returned, bytes);
}

Step Stream::write(std::string_view bytes) {
  if (bytes.empty()) return {};
  ERR_clear_error();
  std::size_t written = 0;
  const int returned = SSL_write_ex(handle_.get(), bytes.data(), bytes.size(), &written);
  return outcome(returned, written);
}

void Stream::send_close_notify() {
  if (failure_.empty()) SSL_shutdown(handle_.get());
  ERR_clear_error();
}

bool Stream::has_pending() const { return SSL_has_pending(handle_.get()) == 1; }

Step Stream::outcome(int returned, std::size_t bytes) {
  const int error = SSL_get_error(handle_.get(), returned);
  if (error == SSL_ERROR_NONE) return {Step::State::done, bytes};
  if (error == SSL_ERROR_WANT_READ) return {Step::State::wants_read};
  if (error == SSL_ERROR_WANT_WRITE) return {Step::State::wants_write};
  if (error != SSL_ERROR_ZERO_RETURN) failure_ = take_failure();
  if (const long verdict = SSL_get_verify_result(handle_.get()); verdict != X509_V_OK) {
    failure_ = std::string("its certificate is not trusted: ") + X509_verify_cert_error_string(verdict);
  }
  return {Step::State::ended};
}

}  // namespace kindred::tls
