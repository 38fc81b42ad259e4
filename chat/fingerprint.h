#pragma once

#include <string>
#include <string_view>

namespace kindred::chat {

// Tells a repeat of a message from another message with the same id: the XXH32 of the sender, a zero byte and the text,
// in decimal. It outlives the message, and is short so that it says little about the text.
[[nodiscard]] std::string fingerprint(std::string_view sender, std::string_view text);

}  // namespace kindred::chat
