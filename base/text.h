#pragma once

#include <string>
#include <string_view>

namespace kindred {

// A user's bytes made safe for one line of a log or an error: in double quotes, with control characters, quotes and
// backslashes escaped, and cut short after 200 bytes.
[[nodiscard]] std::string quote(std::string_view bytes);

// The same without the quotes.
[[nodiscard]] std::string printable(std::string_view bytes);

}  // namespace kindred
