#include "base/rfc3339.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/ascii.h"

namespace kindred {
namespace {

constexpr std::size_t kFractionDigits = 6;

// In the pattern, 9 stands for any digit. Letters match in either case.
bool has_pattern(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(lower_case(text), pattern, [](char have, char want) {
    return want == '9' ? have >= '0' && have <= '9' : have == want;
  });
}

int digits_at(std::string_view text, std::size_t start, std::size_t count = 2) {
  return parse_integer<int>(text.substr(start, count)).value_or(0);
}

std::optional<Duration> offset_in(std::string_view text) {
  if (has_pattern(text, "z")) return Duration::zero();
  if (!has_pattern(text, "+99:99") && !has_pattern(text, "-99:99")) return std::nullopt;
  if (digits_at(text, 1) > 23 || digits_at(text, 4) > 59) return std::nullopt;
  return std::chrono::minutes(digits_at(text, 1) * 60 + digits_at(text, 4)) * (text[0] == '-' ? -1 : 1);
}

}  // namespace

std::string format_rfc3339(WallTime time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = whole.time_since_epoch().count();
  std::tm parts{};
  std::array<char, 32> text{};
  std::string out(text.data(), std::strftime(text.data(), text.size(), "%FT%T.", gmtime_r(&seconds, &parts)));
  const std::string fraction = std::to_string((time - whole).count());
  return out.append(kFractionDigits - fraction.size(), '0').append(fraction).append("Z");
}

std::optional<WallTime> parse_rfc3339(std::string_view text) {
  using namespace std::chrono;
  constexpr std::string_view kPattern = "9999-99-99t99:99:99";
  if (!has_pattern(text.substr(0, kPattern.size()), kPattern)) return std::nullopt;
  const year_month_day date = year(digits_at(text, 0, 4)) / digits_at(text, 5) / digits_at(text, 8);
  if (!date.ok() || digits_at(text, 11) > 23 || digits_at(text, 14) > 59 || digits_at(text, 17) > 60) {
    return std::nullopt;
  }
  WallTime time =
      sys_days(date) + hours(digits_at(text, 11)) + minutes(digits_at(text, 14)) + seconds(digits_at(text, 17));

  std::string_view rest = text.substr(kPattern.size());
  if (rest.starts_with('.')) {
    const std::size_t end = std::min(rest.find_first_not_of("0123456789", 1), rest.size());
    if (end == 1) return std::nullopt;
    std::string fraction(rest.substr(1, end - 1));
    fraction.resize(kFractionDigits, '0');
    time += Duration(digits_at(fraction, 0, kFractionDigits));
    rest.remove_prefix(end);
  }
  const std::optional<Duration> offset = offset_in(rest);
  return offset ? std::optional(time - *offset) : std::nullopt;
}

}  // namespace kindred
