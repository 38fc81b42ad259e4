#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/time.h"
#include "ring/key.h"

namespace kindred::http {

struct Header {
  std::string name;
  std::string value;
};

using Headers = std::vector<Header>;

struct Request {
  std::string method;
  std::string target;  // The path and the query, as they were sent.
  Headers headers;
  std::string body;

  // The router fills these in. The first two are decoded, and `rest` is as it was sent.
  std::map<std::string, std::string, std::less<>> parameters;
  std::map<std::string, std::string, std::less<>> captures;
  std::vector<std::string> rest;
  std::string user;  // Who has logged in. Empty if nobody has.

  // The name may be in any case. Repeated headers are joined with commas.
  [[nodiscard]] std::optional<std::string> header(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> parameter(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> capture(std::string_view name) const;

  [[nodiscard]] bool only_reads() const { return method == "GET" || method == "HEAD"; }

  // The Content-Type in lower case and without parameters; empty if there is none.
  [[nodiscard]] std::string media_type() const;

  // From the route's {type}, {bucket} and {key}.
  [[nodiscard]] std::string type() const { return capture("type").value_or(std::string(kDefaultType)); }
  [[nodiscard]] BucketId bucket() const { return {type(), capture("bucket").value_or("")}; }
  [[nodiscard]] ObjectKey key() const { return {bucket(), capture("key").value_or("")}; }

  // Whether it came by Riak's old /riak/BUCKET/KEY form.
  [[nodiscard]] bool is_old_form() const { return target.starts_with("/riak"); }
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
  ErrorCode cause = ErrorCode::invalid;  // Of a refusal.
};

inline constexpr std::string_view kJson = "application/json";

[[nodiscard]] Response typed_response(std::string_view content_type, std::string body = {});
[[nodiscard]] Response json_response(const Json& document);

// Marks the answer to a read, if no owner is behind it.
[[nodiscard]] Response marked_if(bool partial, Response response);

[[nodiscard]] int status_of(ErrorCode code);

// One line of plain text.
[[nodiscard]] Response text_response(int status, std::string_view line);
[[nodiscard]] Response error_response(const Error& error);

// Lines that each end in CRLF. Any byte that could break one is percent-escaped, whatever it came from.
void append_headers(std::string& out, const Headers& headers);

[[nodiscard]] std::string format_date(WallTime time);
[[nodiscard]] std::optional<WallTime> parse_date(const std::string& text);

}  // namespace kindred::http
