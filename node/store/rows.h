#pragma once

#include <string>
#include <string_view>

#include "node/store/object_header.h"

// The names and values of the rows in a shard's store, as docs/formats.md describes them. Only this folder uses them.
namespace kindred {

// The first byte of a row's name.
enum class Table : char {
  outbox_count = 'c',  // destination -> number of entries
  expiry = 'e',        // time, key -> nothing
  outbox = 'h',        // destination, key -> OutboxEntry
  index = 'i',         // bucket, index, term, key name -> IndexValue
  state = 'm',         // name -> a record about the store itself
  live = 'o',          // key -> ObjectValue, if it has a live sibling
  summary = 's',       // arc, group -> Summary
  dead = 't',          // key -> ObjectValue, if it has none; apart, so that it slows no listing
  version = 'v',       // arc, hash of the key, key -> VersionValue
};

struct ObjectValue {
  ObjectHeader header;
  std::string_view object;  // An encoded Object.
};

struct IndexValue {
  std::string term;
  Listing listing;
};

// Builds a row's name so that names sort as their parts do.
class RowName {
 public:
  explicit RowName(Table table) : bytes_(1, static_cast<char>(table)) {}

  RowName&& number(std::uint64_t value, std::size_t width) &&;
  RowName&& part(std::string_view bytes) &&;
  RowName&& bucket(const BucketId& id) && { return std::move(*this).part(id.type).part(id.name); }
  RowName&& term(std::string_view index, std::string_view text) &&;

  // These end the name, so their last part is stored as it is.
  [[nodiscard]] std::string tail(std::string_view bytes = {}) && { return std::move(bytes_.append(bytes)); }
  [[nodiscard]] std::string key(const ObjectKey& id) && { return std::move(*this).bucket(id.bucket).tail(id.name); }

 private:
  std::string bytes_;
};

// Takes the parts of a row's name in order. Past the end of a malformed name they are empty.
class RowParts {
 public:
  explicit RowParts(std::string_view name_after_table) : rest_(name_after_table) {}

  std::uint64_t number(std::size_t width);
  std::string part();
  [[nodiscard]] std::string_view tail() const { return rest_; }
  ObjectKey key();

 private:
  std::string_view rest_;
};

// The least name that is above every name that starts with `prefix`, which ends in a part.
[[nodiscard]] std::string end_of(std::string prefix);

}  // namespace kindred
