#include "proto/riak/content.h"

#include "crdt/vtag.h"
#include "proto/riak/objects.pb.h"

namespace kindred::riak {
namespace {

void fill_pair(RpbPair& pair, std::string key, std::string value) {
  pair.set_key(std::move(key));
  pair.set_value(std::move(value));
}

}  // namespace

void fill_message(RpbContent& message, Content content) {
  message.set_value(std::move(content.value));
  if (!content.content_type.empty()) message.set_content_type(std::move(content.content_type));
  if (!content.charset.empty()) message.set_charset(std::move(content.charset));
  if (!content.content_encoding.empty()) message.set_content_encoding(std::move(content.content_encoding));
  for (Link& link : content.links) {
    RpbLink& added = *message.add_links();
    added.set_bucket(std::move(link.bucket));
    added.set_key(std::move(link.key));
    added.set_tag(std::move(link.tag));
  }
  for (auto& [name, value] : content.metadata) fill_pair(*message.add_usermeta(), std::move(name), std::move(value));
  for (auto& [name, term] : content.indexes) fill_pair(*message.add_indexes(), std::move(name), std::move(term));
}

void fill_message(RpbContent& message, Sibling sibling) {
  fill_message(message, std::move(sibling.content));
  message.set_vtag(vtag_of(sibling.dot));
  const auto seconds = std::chrono::floor<std::chrono::seconds>(sibling.written);
  message.set_last_mod(static_cast<std::uint32_t>(seconds.time_since_epoch().count()));
  message.set_last_mod_usecs(static_cast<std::uint32_t>((sibling.written - seconds).count()));
  if (sibling.is_deleted()) message.set_deleted(true);
}

Content take_content(RpbContent& message) {
  Content content{.value = std::move(*message.mutable_value()),
                  .content_type = message.content_type(),
                  .charset = message.charset(),
                  .content_encoding = message.content_encoding()};
  for (const RpbLink& link : message.links()) content.links.push_back({link.bucket(), link.key(), link.tag()});
  for (const RpbPair& pair : message.usermeta()) content.metadata.push_back({pair.key(), pair.value()});
  for (const RpbPair& pair : message.indexes()) content.indexes.push_back({pair.key(), pair.value()});
  return content;
}

Sibling take_sibling(RpbContent& message) {
  return {.written = WallTime(std::chrono::seconds(message.last_mod()) + Duration(message.last_mod_usecs())),
          .kind = Sibling::kind_of(message.deleted()),
          .content = take_content(message)};
}

}  // namespace kindred::riak
