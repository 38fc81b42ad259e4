#pragma once

#include "api/chat/shape.h"
#include "chat/mailbox.h"
#include "chat/privacy.h"

// The replies that a login's is made of. Each is defined beside the operation that gives it alone.
namespace kindred::chat_api {

[[nodiscard]] const Shape& roster_shape();
[[nodiscard]] std::string roster_json(const chat::Roster& roster);

[[nodiscard]] const Shape& privacy_shape();
[[nodiscard]] Json privacy_json(const chat::Privacy& privacy);

[[nodiscard]] Field waiting_messages_field(int number);
[[nodiscard]] Json waiting_messages_json(const std::vector<chat::OfflineMessage>& messages);

}  // namespace kindred::chat_api
