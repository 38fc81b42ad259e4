#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace kindred {

// In UTC, with microseconds: 2023-11-14T22:15:00.000000Z.
[[nodiscard]] std::string format_rfc3339(WallTime time);

// With any offset, and with or without a fraction, of which microseconds are kept. Empty unless all of the text is a
// real time.
[[nodiscard]] std::optional<WallTime> parse_rfc3339(std::string_view text);

}  // namespace kindred
