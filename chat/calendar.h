#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

// Times as rosters spell them: 2023-11-14 22:15:00, in UTC.
namespace kindred::chat {

[[nodiscard]] std::string calendar_text(WallTime time);

// Empty unless the text has exactly that form, and is a real time from 1970 to 2199.
[[nodiscard]] std::optional<WallTime> calendar_time(std::string_view text);

}  // namespace kindred::chat
