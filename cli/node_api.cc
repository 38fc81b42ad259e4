#include "cli/node_api.h"

#include <fmt/core.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <limits>

#include "base/ascii.h"
#include "base/text.h"
#include "cli/units.h"
#include "node/api/http/escaping.h"

namespace kindred {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using boost::system::error_code;

constexpr Duration kConnectTimeout = std::chrono::seconds(5);
constexpr std::uint32_t kLongestHeader = 16 << 20;
constexpr std::size_t kLongestField = 63 << 10;  // Beast throws past 64 KiB.

// Runs the operation that `start` begins. One that times out is never resumed.
template <typename Start>
error_code await(asio::io_context& io, Duration timeout, Start start) {
  error_code outcome = asio::error::timed_out;
  start([&outcome](error_code error, const auto& /*result*/) { outcome = error; });
  io.restart();
  io.run_for(timeout);
  return outcome;
}

beast::http::request<beast::http::string_body> request_for(const HttpCall& call, const Address& address) {
  beast::http::request<beast::http::string_body> request(beast::http::string_to_verb(call.method), call.target, 11,
                                                         call.body);
  request.set(beast::http::field::host, address.text());
  for (const HttpHeader& header : call.headers) request.insert(header.name, header.value);
  request.prepare_payload();
  return request;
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
  return {status == 404 ? ErrorCode::not_found : ErrorCode::invalid, message};
}

Result<HttpAnswer> NodeApi::send(const HttpCall& call) const {
  for (const HttpHeader& header : call.headers) {
    if (header.value.find_first_of("\r\n") != std::string::npos || header.value.size() > kLongestField) {
      return Error{ErrorCode::invalid, fmt::format("{} cannot be {}: it must be one line of at most {}", header.name,
                                                   quote(header.value), format_size(kLongestField))};
    }
  }
  asio::io_context io(1);
  asio::ip::tcp::socket socket(io);
  error_code error;
  const auto endpoints = asio::ip::tcp::resolver(io).resolve(address_.host, std::to_string(address_.port), error);
  if (!error) error = await(io, kConnectTimeout, [&](auto done) { asio::async_connect(socket, endpoints, done); });
  if (error) {
    return Error{ErrorCode::unavailable,
                 fmt::format("cannot reach {}: {}; give a running node's HTTP address with --node", address_.text(),
                             error.message())};
  }

  const auto request = request_for(call, address_);
  beast::flat_buffer buffer;
  buffer.reserve(64 << 10);  // Beast reads no more at once than the buffer has room for.
  beast::http::response_parser<beast::http::string_body> parser;
  parser.header_limit(kLongestHeader);
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  error = await(io, call.timeout, [&](auto done) { beast::http::async_write(socket, request, done); });
  // A node that refuses a large body says why and closes before all of it is written.
  if (error != asio::error::timed_out) {
    error = await(io, call.timeout, [&](auto done) { beast::http::async_read(socket, buffer, parser, done); });
  }
  if (error == asio::error::timed_out) {
    return Error{ErrorCode::timeout, fmt::format("no answer from {} within {}; is that a node's HTTP address?",
                                                 address_.text(), format_duration(call.timeout))};
  }
  if (error) {
    return Error{ErrorCode::io, fmt::format("no HTTP answer from {}: {}; is that a node's HTTP address?",
                                            address_.text(), error.message())};
  }

  HttpAnswer answer{.status = parser.get().result_int(), .body = std::move(parser.get().body())};
  for (const auto& field : parser.get()) answer.headers.push_back({field.name_string(), field.value()});
  return answer;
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
