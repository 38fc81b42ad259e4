#pragma once

#include <string_view>

#include "api/http/message.h"

// Errors as application/problem+json (RFC 9457), for the routes whose callers read JSON.
namespace kindred::http {

// Such as "too_large". These names are part of the API.
[[nodiscard]] std::string_view name_of(ErrorCode code);

// {"type", "title", "status", "code", "detail"}, and "field" unless that is empty.
[[nodiscard]] Json problem_for(const Error& error, std::string_view field = {});

// The same refusal with a problem as its body, in place of a line of text.
[[nodiscard]] Response as_problem(Response refusal, std::string_view field = {});

}  // namespace kindred::http
