#pragma once

#include "api/http/message.h"
#include "node/service/conditions.h"

// HTTP's conditional headers, and Riak's. Pure.
namespace kindred::http {

// It holds the context of a read, and lets a write go ahead only if the key has not changed since.
inline constexpr std::string_view kIfNotModifiedHeader = "X-Riak-If-Not-Modified";

// The name of a conditional header that the request has, if any.
[[nodiscard]] std::optional<std::string_view> conditional_header_in(const Request& request);

// A read ignores a date that it cannot parse, as HTTP asks. A write fails rather than ignore any of its conditions.
Result<Conditions> conditions_in(const Request& request);

}  // namespace kindred::http
