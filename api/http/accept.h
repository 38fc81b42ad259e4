#pragma once

#include <string_view>

#include "api/http/message.h"

namespace kindred::http {

// How much the request's Accept header wants a media type, which is given in lower case.
struct Preference {
  double quality = 0;  // Zero if the type is ruled out.
  bool named = false;  // Otherwise a wildcard matched, or there is no header.

  auto operator<=>(const Preference&) const = default;
};

[[nodiscard]] Preference preference_for(const Request& request, std::string_view media_type);

}  // namespace kindred::http
