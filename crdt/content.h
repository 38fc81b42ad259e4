#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <vector>

namespace kindred {

struct Link {
  std::string bucket;
  std::string key;
  std::string tag;

  bool operator==(const Link&) const = default;
};

struct MetadataEntry {
  std::string name;
  std::string value;

  bool operator==(const MetadataEntry&) const = default;
};

// The name is in lower case and ends in _bin or _int. An integer term is decimal text with no leading zeros.
struct IndexEntry {
  std::string name;
  std::string term;

  auto operator<=>(const IndexEntry&) const = default;
};

// What a client stores. All text is arbitrary bytes, and an empty type, charset or encoding means none.
struct Content {
  std::string value;
  std::string content_type;
  std::string charset;
  std::string content_encoding;
  std::vector<Link> links;
  std::vector<MetadataEntry> metadata;
  std::vector<IndexEntry> indexes;

  // The bytes of the value and of everything that describes it.
  [[nodiscard]] std::size_t size() const;

  bool operator==(const Content&) const = default;
};

}  // namespace kindred
