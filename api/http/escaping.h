#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace kindred::http {

// Between any bytes and one segment of a path, or one side of a query parameter. A plus sign is read as a space.
[[nodiscard]] std::string escape(std::string_view bytes);
Result<std::string> unescape(std::string_view text);

// These percent-escape only what may not stand in that place.
[[nodiscard]] std::string escape_header_name(std::string_view bytes);
[[nodiscard]] std::string escape_header_value(std::string_view bytes);

}  // namespace kindred::http
