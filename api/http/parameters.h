#pragma once

#include <optional>

#include "api/http/message.h"
#include "node/service/request_options.h"

namespace kindred::http {

// Reads a request's query parameters. One that is malformed reads as absent, so ask status() before acting on them.
class Parameters {
 public:
  explicit Parameters(const Request& request) : request_(request) {}

  // As in Riak, `default` reads as absent.
  std::optional<bool> flag(std::string_view name);
  std::optional<std::uint32_t> number(std::string_view name);
  std::optional<std::uint32_t> quorum(std::string_view name);

  // Zero if there is none.
  Duration timeout();

  // The quorums, the timeout and the other options of a read or write.
  RequestOptions options();

  // The first failure.
  [[nodiscard]] const Status& status() const { return status_; }

 private:
  template <typename Parse>
  auto read(std::string_view name, std::string_view expected, Parse parse);

  const Request& request_;
  Status status_ = Ok{};
};

}  // namespace kindred::http
