#pragma once

#include "crdt/content.h"
#include "proto/json_members.h"

// A value and what describes it as the members of a JSON object, as exports and the JSON routes have them.
namespace kindred {

// A string if the bytes are UTF-8, and otherwise {"base64":"..."}.
void write_bytes(JsonWriter& out, std::string_view bytes);
void write_bytes(JsonWriter& out, std::string_view name, std::string_view bytes);

// An array of objects. An empty one is left out.
template <typename Item, typename WriteMembers>
void write_list(JsonWriter& out, std::string_view name, const std::vector<Item>& items, WriteMembers write_members) {
  if (items.empty()) return;
  out.name(name).begin_array();
  for (const Item& item : items) {
    out.begin_object();
    write_members(item);
    out.end_object();
  }
  out.end_array();
}

// All but the value.
void write_description(JsonWriter& out, const Content& content);

// The value is "value", or the document in "json", whose content type is `json_type` unless one is given.
[[nodiscard]] Content read_content(JsonMembers& members, bool needs_value, const std::string& json_type);

}  // namespace kindred
