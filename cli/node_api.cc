#include "cli/node_api.h"

#include <fmt/core.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <limits>

#include "api/http/escaping.h"
#include "base/ascii.h"
#include "base/input_buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "client/detail/dialer.h"
#include "proto/base64.h"

namespace kindred {
namespace {

namespace beast = boost::beast;

constexpr Duration kConnectTimeout = std::chrono::seconds(5);
constexpr std::uint32_t kLongestHeader = 16 << 20;
constexpr std::size_t kLongestField = 63 << 10;  // Beast throws past 64 KiB.

std::string head_for(const HttpCall& call, const Address& address, const client::Security& login) {
  std::string head = fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nContent-Length: {}\r\n", call.method, call.target,
                                 address.text(), call.body.size());
  if (!login.user.empty()) head += "Authorization: Basic " + to_base64(login.user + ':' + login.password) + "\r\n";
  for (const HttpHeader& header : call.headers) head += header.name + ": " + header.value + "\r\n";
  return head + "\r\n";
}

Result<HttpAnswer> read_answer(client::Connection& connection, Instant deadline) {
  beast::http::response_parser<beast::http::string_body> parser;
  parser.header_limit(kLongestHeader);
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  parser.eager(true);
  for (InputBuffer input; !parser.is_done();) {
    const Result<std::size_t> came = connection.read(input.space(), deadline);
    if (!came) return came.error();
    if (*came == 0 && !parser.got_some()) return connection.failure("it closed the connection");
    input.commit(*came);
    beast::error_code error;
    if (*came == 0) {
      parser.put_eof(error);
    } else {
      input.consume(parser.put(boost::asio::buffer(input.unread().data(), input.unread().size()), error));
    }
    if (error && error != beast::http::error::need_more) return connection.failure(error.message());
  }
  HttpAnswer answer{.status = parser.get().result_int(), .body = std::move(parser.get().body())};
  for (const auto& field : parser.get()) answer.headers.push_back({field.name_string(), field.value()});
  return answer;
}

}  // namespace

std::optional<std::string> HttpAnswer::header(std::string_view name) const {
  for (const HttpHeader& candidate : headers) {
    if (equal_in_any_case(candidate.name, name)) return candidate.value;
  }
  return std::nullopt;
}

Error HttpAnswer::error() const {
  std::string message = body.substr(0, body.find_first_of("\r\n"));
  if (message.empty()) message = fmt::format("the node answered with HTTP status {}", status);
  if (status == 401 || status == 426) {
    return {ErrorCode::forbidden, message + "; log in with --user, --password-file and --tls-ca"};
  }
  return {status == 404 ? ErrorCode::not_found : ErrorCode::invalid, message};
}

NodeApi::NodeApi(Address address, const client::Security& login)
    : address_(std::move(address)),
      dialer_(std::make_shared<client::Dialer>(client::ClientOptions{.security = login})) {}

NodeApi NodeApi::at(Address address) const {
  NodeApi other = *this;
  other.address_ = std::move(address);
  return other;
}

Result<HttpAnswer> NodeApi::send(const HttpCall& call) const {
  for (const HttpHeader& header : call.headers) {
    if (header.value.find_first_of("\r\n") != std::string::npos || header.value.size() > kLongestField) {
      return Error{ErrorCode::invalid, fmt::format("{} cannot be {}: it must be one line of at most {}", header.name,
                                                   quote(header.value), format_size(kLongestField))};
    }
  }
  if (Status usable = dialer_->status(); !usable) return usable.error();
  const auto connection = dialer_->open_bare(address_, client::from_now(kConnectTimeout));
  if (!connection) {
    const bool about_tls = connection.error().message.find("TLS failed") != std::string::npos;
    return Error{ErrorCode::unavailable,
                 fmt::format("cannot reach {}; {}", connection.error().message,
                             about_tls ? "--node must be a host that its certificate names, and --tls-ca the authority "
                                         "that signed it; a node without TLS takes no --user"
                                       : "give a running node's HTTP address with --node")};
  }

  Status sent = (*connection)->send(head_for(call, address_, dialer_->security()), client::from_now(call.timeout));
  if (sent) sent = (*connection)->send(call.body, client::from_now(call.timeout));
  // A node that refuses a large body says why and closes before all of it is written.
  const bool stalled = !sent && sent.error().code == ErrorCode::timeout;
  Result<HttpAnswer> answer = stalled ? sent.error() : read_answer(**connection, client::from_now(call.timeout));
  if (answer) return answer;
  if (answer.error().code == ErrorCode::timeout) {
    return Error{ErrorCode::timeout, fmt::format("no answer from {} within {}; is that a node's HTTP address?",
                                                 address_.text(), format_duration(call.timeout))};
  }
  return Error{ErrorCode::io,
               fmt::format("no HTTP answer from {}; is that a node's HTTP address?", answer.error().message)};
}

Result<Json> NodeApi::json(HttpCall call) const {
  call.headers.push_back({"Accept", "application/json"});
  call.headers.push_back({"Content-Type", "application/json"});
  const Result<HttpAnswer> answer = send(call);
  if (!answer) return answer.error();
  if (!answer->ok()) return answer->error();
  if (answer->body.empty()) return Json();
  Result<Json> json = Json::parse(answer->body);
  if (!json)
    return Error{ErrorCode::invalid, address_.text() + " is no Kindred node: it answered " + quote(answer->body)};
  return json;
}

std::string url_escape(std::string_view name) { return http::escape(name); }

}  // namespace kindred
