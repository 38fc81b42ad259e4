#include "crdt/content.h"

namespace kindred {

std::size_t Content::size() const {
  std::size_t bytes = value.size() + content_type.size() + charset.size() + content_encoding.size();
  for (const Link& link : links) bytes += link.bucket.size() + link.key.size() + link.tag.size();
  for (const MetadataEntry& entry : metadata) bytes += entry.name.size() + entry.value.size();
  for (const IndexEntry& entry : indexes) bytes += entry.name.size() + entry.term.size();
  return bytes;
}

}  // namespace kindred
