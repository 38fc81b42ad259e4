#pragma once

#include <cctype>

#include "api/chat/operation.h"

// For the two descriptions of the API, which give each shape once and then refer to it by name.
namespace kindred::chat_api {

// Appends the shapes that the fields use and `found` lacks, each after those that it uses.
inline void collect_shapes(const Fields& fields, std::vector<const Shape*>& found) {
  for (const Field& field : fields) {
    if (field.shape == nullptr || std::ranges::count(found, field.shape) > 0) continue;
    collect_shapes(field.shape->fields, found);
    found.push_back(field.shape);
  }
}

[[nodiscard]] inline std::vector<const Shape*> named_shapes() {
  std::vector<const Shape*> found;
  for (const Operation& operation : all_operations()) collect_shapes(operation.request + operation.reply, found);
  return found;
}

// load_roster gives LoadRoster, or loadRoster.
[[nodiscard]] inline std::string camel_case(std::string_view name, bool capital) {
  std::string joined;
  for (const char letter : name) {
    if (letter != '_') joined += capital ? static_cast<char>(std::toupper(letter)) : letter;
    capital = letter == '_';
  }
  return joined;
}

}  // namespace kindred::chat_api
