#pragma once

#include <string_view>

namespace kindred::http {

// Such as "Not Found".
[[nodiscard]] std::string_view reason_for(int status);

}  // namespace kindred::http
