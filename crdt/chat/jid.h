#pragma once

#include <string_view>

#include "base/result.h"

// Addresses of the form local@domain/resource. The chat server has folded their case, so they compare as bytes.
namespace kindred::chat {

[[nodiscard]] std::string_view bare_jid(std::string_view jid);
[[nodiscard]] std::string_view domain_of(std::string_view jid);

// The local part and the resource are optional.
Status check_jid(std::string_view jid);
Status check_bare_jid(std::string_view jid);

}  // namespace kindred::chat
