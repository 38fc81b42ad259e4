#include "proto/content_json.h"

#include "proto/base64.h"

namespace kindred {

void write_bytes(JsonWriter& out, std::string_view bytes) {
  if (utf8_prefix(bytes) == bytes.size()) {
    out.string(bytes);
  } else {
    out.begin_object().name("base64").string(to_base64(bytes)).end_object();
  }
}

void write_bytes(JsonWriter& out, std::string_view name, std::string_view bytes) { write_bytes(out.name(name), bytes); }

void write_description(JsonWriter& out, const Content& content) {
  if (!content.content_type.empty()) write_bytes(out, "content_type", content.content_type);
  if (!content.charset.empty()) write_bytes(out, "charset", content.charset);
  if (!content.content_encoding.empty()) write_bytes(out, "content_encoding", content.content_encoding);
  write_list(out, "metadata", content.metadata, [&out](const MetadataEntry& entry) {
    write_bytes(out, "name", entry.name);
    write_bytes(out, "value", entry.value);
  });
  write_list(out, "indexes", content.indexes, [&out](const IndexEntry& entry) {
    write_bytes(out, "name", entry.name);
    write_bytes(out, "term", entry.term);
  });
  write_list(out, "links", content.links, [&out](const Link& link) {
    write_bytes(out, "bucket", link.bucket);
    write_bytes(out, "key", link.key);
    write_bytes(out, "tag", link.tag);
  });
}

Content read_content(JsonMembers& members, bool needs_value, const std::string& json_type) {
  const JsonNode* json = members.take_even_null("json");
  std::optional<std::string> value = members.bytes("value");
  if (json != nullptr && value) members.fail(R"(it has both "value" and "json")", "json");
  if (json == nullptr && !value && needs_value) members.fail(R"("value" is missing)", "value");

  Content content{.value = json != nullptr ? json->canonical() : std::move(value).value_or("")};
  content.content_type = members.required("content_type", json != nullptr ? json_type : "");
  content.charset = members.required("charset", "");
  content.content_encoding = members.required("content_encoding", "");
  content.metadata = members.objects<MetadataEntry>("metadata", [](JsonMembers& entry) {
    return MetadataEntry{entry.required("name"), entry.required("value")};
  });
  content.indexes = members.objects<IndexEntry>("indexes", [](JsonMembers& entry) {
    return IndexEntry{entry.required("name"), entry.required("term")};
  });
  content.links = members.objects<Link>("links", [](JsonMembers& link) {
    return Link{link.required("bucket"), link.required("key"), link.required("tag", "")};
  });
  return content;
}

}  // namespace kindred
