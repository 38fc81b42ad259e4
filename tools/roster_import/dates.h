#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

namespace kindred {

// How to read 01/02/2024.
enum class DateOrder { day_first, month_first };

// A date with or without a time of day, as databases, spreadsheets and people write it: in figures or with an English
// month name, as a Unix time, or as a spreadsheet's day number. UTC unless it names an offset. Empty if it is none.
[[nodiscard]] std::optional<WallTime> parse_date(std::string_view text, DateOrder order);

}  // namespace kindred
