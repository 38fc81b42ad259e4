#include "chat/item_reader.h"

#include <algorithm>

#include "base/text.h"

namespace kindred::chat {
namespace {

constexpr std::size_t kUsualFields = 5;

bool spells_default(const JsonNode& member, const FieldDefault* fallback) {
  return fallback != nullptr &&
         (member.is(JsonKind::string) ? same_name(member.text(), fallback->text) : member.is_null());
}

}  // namespace

Result<std::string_view> ItemReader::read(const JsonNode& item, Fields& fields) {
  fields.all.reserve(kUsualFields);
  respelled_.assign(format_.respelled_members.size(), nullptr);
  std::string_view id;
  std::size_t place = 0;
  for (const JsonNode& member : item) {
    const Role& role = role_of(member.name(), place++);
    if (role.is_id) {
      id = member.is(JsonKind::string) ? member.text() : "";
    } else if (role.respelled < respelled_.size()) {
      respelled_[role.respelled] = &member;
    } else if (!spells_default(member, role.fallback)) {
      member.is(JsonKind::string) ? fields.put(role.name, member.text())
                                  : fields.put(role.name, member.canonical(), false);
      if (fields.all.size() > Fields::kMax) return too_many_fields();
    }
  }
  if (id.empty()) return Error{ErrorCode::damaged, "one of its entries has no " + quote(format_.id_member)};
  if (format_.read_respelled == nullptr) return id;
  const Status status = format_.read_respelled(respelled_, fields);
  if (status) return id;
  return Error{ErrorCode::damaged, "its entry " + quote(id) + " " + status.error().message};
}

const ItemReader::Role& ItemReader::role_of(std::string_view name, std::size_t place) {
  place = std::min(place, Fields::kMax);
  if (place < roles_.size() && same_name(roles_[place].name, name)) return roles_[place];
  const auto& respelled = format_.respelled_members;
  roles_.resize(std::max(roles_.size(), place + 1));
  return roles_[place] = {.name = name,
                          .is_id = name == format_.id_member,
                          .respelled = static_cast<std::size_t>(std::ranges::find(respelled, name) - respelled.begin()),
                          .fallback = format_.default_of(name)};
}

Error too_many_fields() {
  return {ErrorCode::too_large, "one of its entries has more than " + std::to_string(Fields::kMax) + " fields"};
}

}  // namespace kindred::chat
