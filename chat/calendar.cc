#include "chat/calendar.h"

#include <array>
#include <ctime>

namespace kindred::chat {

std::string calendar_text(WallTime time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", gmtime_r(&seconds, &parts))};
}

std::optional<WallTime> calendar_time(std::string_view text) {
  using namespace std::chrono;
  if (text.size() != 19 || text[4] != '-' || text[7] != '-' || text[10] != ' ' || text[13] != ':' || text[16] != ':') {
    return std::nullopt;
  }
  // Two digits, or a number that is too great for every part.
  const auto part = [text](std::size_t at) {
    const unsigned tens = static_cast<unsigned char>(text[at]) - unsigned{'0'};
    const unsigned ones = static_cast<unsigned char>(text[at + 1]) - unsigned{'0'};
    return tens <= 9 && ones <= 9 ? static_cast<int>(tens * 10 + ones) : 100;
  };
  const year_month_day date = year(part(0) * 100 + part(2)) / part(5) / part(8);
  if (part(2) > 99 || !date.ok() || date.year() < 1970y || date.year() > 2199y || part(11) > 23 || part(14) > 59 ||
      part(17) > 59) {
    return std::nullopt;
  }
  return sys_days(date) + hours(part(11)) + minutes(part(14)) + seconds(part(17));
}

}  // namespace kindred::chat
