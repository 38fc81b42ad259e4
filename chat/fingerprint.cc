#include "chat/fingerprint.h"

#include <xxhash.h>

namespace kindred::chat {

std::string fingerprint(std::string_view sender, std::string_view text) {
  const std::string both = std::string(sender).append(1, '\0').append(text);
  return std::to_string(XXH32(both.data(), both.size(), 0));
}

}  // namespace kindred::chat
