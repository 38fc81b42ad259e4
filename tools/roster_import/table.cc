#include "tools/roster_import/table.h"

#include <cctype>

namespace kindred {

std::string_view unpadded(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string plain_word(std::string_view text) {
  std::string word;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0 || c == 0) word += static_cast<char>(std::tolower(c));
  }
  return word;
}

}  // namespace kindred
