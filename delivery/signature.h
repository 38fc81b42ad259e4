#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

// Signatures as the Standard Webhooks specification has them, so that receivers can use its libraries.
namespace kindred::delivery {

// A secret that starts with whsec_ goes on in base64. Any other is the key as it is.
Result<std::string> signing_key(std::string_view secret);

// "v1," and the HMAC-SHA256 of "ID.TIMESTAMP.PAYLOAD" in base64.
[[nodiscard]] std::string signature_of(std::string_view key, std::string_view id, std::int64_t timestamp,
                                       std::string_view payload);

}  // namespace kindred::delivery
