#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tls/context.h"

struct ssl_st;

namespace kindred::tls {

// What came of one call. After a `wants`, wait until the socket is ready for that, and make the same call again.
struct Step {
  enum class State { done, wants_read, wants_write, ended };

  State state = State::done;
  std::size_t bytes = 0;
};

// TLS over a non-blocking socket that somebody else owns and waits for. While idle it holds no buffers.
class Stream {
 public:
  // The server's side.
  Stream(const Context& context, int socket);

  // The client's side, which accepts only a certificate for `host`, a name or an IP address.
  Stream(const Context& context, int socket, const std::string& host);

  // The other two begin with this, if it has not been done.
  Step handshake();
  Step read(std::span<char> space);
  Step write(std::string_view bytes);

  // Tells the other side that nothing more will come, if that needs no waiting.
  void send_close_notify();

  // Whether bytes have been taken from the socket and not yet given out, which waiting for it would not show.
  [[nodiscard]] bool has_pending() const;

  // Why the last step ended the stream. Empty if the other side just closed it.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  Step outcome(int returned, std::size_t bytes);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> handle_;
  std::string failure_;
};

}  // namespace kindred::tls
