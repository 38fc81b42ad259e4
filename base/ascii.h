#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// For the ASCII of protocols. Other bytes pass through, whatever the locale.
namespace kindred {

[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] bool equal_in_any_case(std::string_view a, std::string_view b);
[[nodiscard]] bool starts_in_any_case(std::string_view text, std::string_view prefix);

// Without spaces and tabs at either end.
[[nodiscard]] std::string_view trimmed(std::string_view text);

// One more piece than there are separators, so some may be empty.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separator);

// Empty unless all of the text is a decimal number that fits.
template <typename Integer>
[[nodiscard]] std::optional<Integer> parse_integer(std::string_view text) {
  Integer number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Whether the text is not empty, and has only letters, digits and these other characters.
[[nodiscard]] bool is_made_of(std::string_view text, std::string_view punctuation);

}  // namespace kindred
