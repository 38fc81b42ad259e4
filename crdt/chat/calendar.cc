#include "crdt/chat/calendar.h"

#include <algorithm>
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
  const auto fits = [](char c, char model) { return model == '0' ? c >= '0' && c <= '9' : c == model; };
  if (!std::ranges::equal(text, std::string_view("0000-00-00 00:00:00"), fits)) return std::nullopt;
  const auto part = [text](std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const year_month_day date = year(part(0) * 100 + part(2)) / part(5) / part(8);
  if (!date.ok() || date.year() < 1970y || date.year() > 2199y || part(11) > 23 || part(14) > 59 || part(17) > 59) {
    return std::nullopt;
  }
  return sys_days(date) + hours(part(11)) + minutes(part(14)) + seconds(part(17));
}

}  // namespace kindred::chat
