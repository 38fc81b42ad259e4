#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"

namespace kindred::chat {

[[nodiscard]] std::string gzip(std::string_view text);

// Stops with ErrorCode::too_large as soon as the output would pass `max_bytes`.
Result<std::string> gunzip(std::string_view bytes, std::size_t max_bytes);

}  // namespace kindred::chat
