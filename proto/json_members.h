#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_text.h"

namespace kindred {

struct JsonFault {
  std::string message;  // Empty if there is none.
  std::string field;    // Such as items[2].key.
};

// Takes the members of one JSON object by name. A null one counts as absent. It notes the first fault and goes on with
// empty values, so that callers need to check only once.
class JsonMembers {
 public:
  JsonMembers(const JsonNode& object, JsonFault& fault, std::string path = {});

  void fail(std::string message, std::string_view member = {});

  const JsonNode* take_even_null(std::string_view name);
  const JsonNode* take(std::string_view name);

  // Bytes are a string, or {"base64":"..."}.
  std::string bytes_in(const JsonNode& value, std::string_view name);
  std::optional<std::string> bytes(std::string_view name);
  std::string required(std::string_view name, const std::optional<std::string>& fallback = {});

  bool flag(std::string_view name);
  std::optional<std::int64_t> integer(std::string_view name, std::int64_t most, std::string_view meaning);
  std::vector<const JsonNode*> list(std::string_view name, std::size_t most = SIZE_MAX);

  // An array of objects, each of which `read` makes an item of.
  template <typename Item, typename Read>
  std::vector<Item> objects(std::string_view name, Read read, std::size_t most = SIZE_MAX) {
    std::vector<Item> items;
    for (const JsonNode* item : list(name, most)) {
      if (!fault_.message.empty()) break;
      JsonMembers members(*item, fault_, path_of(name) + '[' + std::to_string(items.size()) + ']');
      items.push_back(read(members));
      members.finish();
    }
    return items;
  }

  // A member that nothing took is most likely misspelt, and would be lost.
  void finish();

 private:
  [[nodiscard]] std::string path_of(std::string_view member) const;

  std::vector<const JsonNode*> left_;
  JsonFault& fault_;
  std::string path_;
};

}  // namespace kindred
