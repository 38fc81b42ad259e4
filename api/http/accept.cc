#include "api/http/accept.h"

#include "base/ascii.h"

namespace kindred::http {
namespace {

enum class Closeness { none, any_type, same_family, exact };

Closeness closeness(std::string_view range, std::string_view media_type) {
  if (range == media_type) return Closeness::exact;
  if (range == "*/*" || range == "*") return Closeness::any_type;
  const bool family = range.ends_with("/*") && media_type.starts_with(range.substr(0, range.size() - 1));
  return family ? Closeness::same_family : Closeness::none;
}

}  // namespace

Preference preference_for(const Request& request, std::string_view media_type) {
  const std::string accept = lower_case(request.header("Accept").value_or(""));
  if (accept.empty()) return {.quality = 1};
  Preference preference;
  Closeness best = Closeness::none;
  for (const std::string_view item : split(accept, ",")) {
    const std::vector<std::string_view> pieces = split(item, ";");
    const Closeness match = closeness(trimmed(pieces.front()), media_type);
    if (match <= best) continue;
    best = match;
    preference = {.quality = 1, .named = match == Closeness::exact};
    for (std::string_view piece : pieces) {
      piece = trimmed(piece);
      if (piece.starts_with("q=")) std::from_chars(piece.data() + 2, piece.data() + piece.size(), preference.quality);
    }
  }
  return preference;
}

}  // namespace kindred::http
