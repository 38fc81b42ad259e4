#include "base/text.h"

namespace kindred {

constexpr std::size_t kLongest = 200;

std::string quote(std::string_view bytes) {
  return '"' + printable(bytes.substr(0, kLongest)) + (bytes.size() > kLongest ? "\"..." : "\"");
}

std::string printable(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const char c : bytes.substr(0, kLongest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      text += {'\\', c};
    } else if (byte < 0x20 || byte == 0x7f) {
      text += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 0xf]};
    } else {
      text += c;
    }
  }
  return bytes.size() > kLongest ? text + "..." : text;
}

}  // namespace kindred
