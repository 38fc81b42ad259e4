#pragma once

#include <string_view>
#include <vector>

#include "chat/envelope.h"

namespace kindred::chat {

// Reads the items of one document: those in its `val`, and the adds in its log.
class ItemReader {
 public:
  explicit ItemReader(const Format& format) : format_(format) {}

  // Puts what is not at its default into `fields`, unstamped, and gives the item's id. The text that the item points
  // into must outlive the reader.
  Result<std::string_view> read(const JsonNode& item, Fields& fields);

 private:
  struct Role {
    std::string_view name;
    bool is_id = false;
    std::size_t respelled = 0;  // Its place in Format::respelled_members, or their number if it is not there.
    const FieldDefault* fallback = nullptr;
  };

  const Role& role_of(std::string_view name, std::size_t place);

  const Format& format_;
  std::vector<Role> roles_;  // By place in an item, since nearly all items have the same members in the same order.
  std::vector<const JsonNode*> respelled_;
};

[[nodiscard]] Error too_many_fields();

}  // namespace kindred::chat
