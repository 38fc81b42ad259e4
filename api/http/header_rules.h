#pragma once

#include <optional>

#include "api/http/message.h"

// Headers that change what a request means, whatever its route. Pure.
namespace kindred::http {

// The answer to a request whose headers leave its method or body in doubt, or ask for what no route does. Where its
// body ends may then be unknown, so the connection must be closed. A header that may come only once loses its exact
// repeats. `supports_chunked` is false for HTTP/1.0.
[[nodiscard]] std::optional<Response> refusal_of_head(Request& request, bool supports_chunked);

// Whether a field would have had an effect as a header, and so may not come behind a chunked body.
[[nodiscard]] bool belongs_in_head(std::string_view name);

}  // namespace kindred::http
