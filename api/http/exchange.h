#pragma once

#include <functional>
#include <memory>

#include "api/http/message.h"
#include "api/session.h"

namespace kindred {
class Service;
}

namespace kindred::http {

// What the request's own framing asks of its response.
struct Framing {
  bool keep_alive = false;
  bool supports_chunked = true;  // HTTP/1.0 does not.
};

// One HTTP request, until it is answered by one respond(), finish() or fail().
class Exchange {
 public:
  Exchange(Service& service, std::shared_ptr<Channel> channel, Request request, Framing framing)
      : service_(service), channel_(std::move(channel)), request_(std::move(request)), framing_(framing) {}

  Service& service() { return service_; }
  Caller& caller() { return channel_->caller(); }
  Request& request() { return request_; }

  void respond(const Response& response);

  // A stream with an ErrorEnding gets that as its last bytes. Another is cut short if part of it has gone, which
  // clients see as an error.
  // `field` is the parameter or body member at fault, which a problem names.
  void fail(const Error& error, std::string_view field = {});

  // For a line of text with a status of its own.
  void refuse(Response refusal, std::string_view field = {});

  // From now on, fail() and refuse() answer with application/problem+json.
  void use_problems() { problems_ = true; }

  // For streams. The head goes out with the first bytes, and each call's bytes are one chunk. See Channel.
  using ErrorEnding = std::function<std::string(const Error&)>;
  void begin_stream(Response head, ErrorEnding ending = {}) {
    unsent_head_ = std::move(head);
    error_ending_ = std::move(ending);
  }
  void send(std::string_view bytes, Task more);
  void finish(std::string_view bytes);

 private:
  [[nodiscard]] std::string head_of(const Response& response, std::string_view length_line) const;
  [[nodiscard]] std::string next_chunk(std::string_view bytes);
  void end(std::string bytes);

  Service& service_;
  std::shared_ptr<Channel> channel_;
  Request request_;
  Framing framing_;
  std::optional<Response> unsent_head_;
  ErrorEnding error_ending_;
  bool streaming_ = false;
  bool problems_ = false;
};

using ExchangePtr = std::shared_ptr<Exchange>;

// Answers success with 204.
[[nodiscard]] Callback<Ok> acknowledging(ExchangePtr exchange);

}  // namespace kindred::http
