#include "tools/roster_import/dates.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <ctime>
#include <string>

namespace kindred {
namespace {

namespace chrono = std::chrono;

constexpr int kFirstYear = 1970;
constexpr int kLastYear = 2200;

// Days from 1982 to 2119, seconds or milliseconds from 1973 to 2103. No number is in two ranges.
std::optional<WallTime> from_number(double number) {
  constexpr double kUnixEpochAsDayNumber = 25'569;
  if (number >= 30'000 && number < 80'000) {
    return WallTime(chrono::seconds(std::llround((number - kUnixEpochAsDayNumber) * 86'400)));
  }
  if (number >= 1e8 && number < 4.2e9) return WallTime(chrono::seconds(static_cast<std::int64_t>(number)));
  if (number >= 1e11 && number < 4.2e12) return WallTime(chrono::milliseconds(static_cast<std::int64_t>(number)));
  return std::nullopt;
}

// With what only decorates a date taken out: commas, "at", the T before the time, "1st", and unusual spaces.
std::string plain(std::string_view text) {
  std::string result(text);
  for (const std::string_view mark : {",", " at ", "\xC2\xA0", "\xE2\x80\xAF"}) {
    for (std::size_t at = 0; (at = result.find(mark, at)) != std::string::npos;) result.replace(at, mark.size(), " ");
  }
  for (std::size_t i = 1; i < result.size(); ++i) {
    if (std::isdigit(static_cast<unsigned char>(result[i - 1])) == 0) continue;
    const std::string_view next = std::string_view(result).substr(i, 2);
    if (next == "st" || next == "nd" || next == "rd" || next == "th") result.replace(i, 2, "  ");
    if (result[i] == 'T') result[i] = ' ';
  }
  return result;
}

// Reads `format` from the front of `text` and steps over it, or changes nothing.
bool take(const char*& text, const char* format, std::tm& parts) {
  std::tm tried = parts;
  const char* rest = strptime(text, format, &tried);
  if (rest == nullptr) return false;
  parts = tried;
  text = rest;
  return true;
}

std::optional<Duration> time_of_day(const char* text) {
  std::tm parts{};
  for (const char* format : {" %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", " %H:%M", " %H.%M.%S", " %H%M%S"}) {
    if (take(text, format, parts)) break;
  }
  if (*text == '.') text += std::strspn(text, ".0123456789");
  for (const char* zone : {" UTC", " GMT"}) take(text, zone, parts);
  take(text, " %z", parts);
  if (*text != '\0') return std::nullopt;
  return chrono::hours(parts.tm_hour) + chrono::minutes(parts.tm_min) + chrono::seconds(parts.tm_sec - parts.tm_gmtoff);
}

std::optional<WallTime> in_format(const char* text, const char* format) {
  std::tm parts{};
  if (!take(text, format, parts)) return std::nullopt;
  const int year = parts.tm_year + 1900;
  const auto date = chrono::year(year) / (parts.tm_mon + 1) / parts.tm_mday;
  const auto time = time_of_day(text);
  if (!date.ok() || year < kFirstYear || year > kLastYear || !time) return std::nullopt;
  return WallTime(chrono::sys_days(date)) + *time;
}

}  // namespace

std::optional<WallTime> parse_date(std::string_view text, DateOrder order) {
  double number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ptr == text.end()) {
    if (const auto time = from_number(number)) return time;
  }
  const std::string words = plain(text);
  const char* start = words.c_str();
  std::tm weekday{};
  take(start, "%a ", weekday);
  for (const char* format : {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y", "%d-%b-%Y",
                             "%d-%b-%y", "%d %b %y", "%d. %b %Y", "%b %d %Y", "%b. %d %Y"}) {
    if (const auto time = in_format(start, format)) return time;
  }
  const auto day_first = {"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"};
  const auto month_first = {"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"};
  for (const char* format : order == DateOrder::day_first ? day_first : month_first) {
    if (const auto time = in_format(start, format)) return time;
  }
  // Only in full, since 2024111 could be two dates.
  return std::min(words.find_first_not_of("0123456789"), words.size()) >= 8 ? in_format(start, "%Y%m%d") : std::nullopt;
}

}  // namespace kindred
