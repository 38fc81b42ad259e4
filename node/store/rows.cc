#include "node/store/rows.h"

#include <xxhash.h>

#include "proto/codec.h"

namespace kindred {
namespace {

// A part ends with 00 01, and a 00 inside it is written 00 ff, so a shorter part sorts before a longer one.
constexpr char kEndOfPart = '\x01';
constexpr char kEscapedZero = '\xff';

void append_number(std::string& bytes, std::uint64_t value, std::size_t width) {
  while (width-- > 0) bytes += static_cast<char>(value >> (8 * width));
}

// Sign, then length, then digits. For a negative number the last two are inverted.
std::string sortable_integer(std::string_view decimal) {
  const bool negative = decimal.starts_with('-');
  if (negative) decimal.remove_prefix(1);
  std::string magnitude;
  append_number(magnitude, decimal.size(), 4);
  magnitude += decimal;
  if (!negative) return 'p' + magnitude;
  for (char& byte : magnitude) byte = static_cast<char>(~byte);
  return 'n' + magnitude;
}

std::uint64_t mix(std::uint64_t digest, std::uint64_t number) {
  std::string bytes;
  append_number(bytes, number, 8);
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), digest);
}

}  // namespace

std::uint64_t digest_of(const ObjectKey& key, const Object& object) {
  std::uint64_t digest = hash_of(key);
  for (const Sibling& sibling : object.siblings) {
    digest = mix(mix(digest, static_cast<std::uint64_t>(sibling.dot.actor)), sibling.dot.counter);
    if (sibling.is_lost()) digest = mix(digest, 0);
  }
  return digest;
}

RowClass class_of_table(char table) {
  switch (static_cast<Table>(table)) {
    case Table::outbox_count:
    case Table::state:
    case Table::summary:
      return RowClass::resident;
    case Table::live:
    case Table::dead:
      return RowClass::cached;
    default:
      return RowClass::plain;
  }
}

std::optional<LogEntry> LogEntry::parse(std::string_view body) {
  codec::Reader reader(body);
  EntryHeading heading;
  if (!reader.read(heading) || heading.arc >= kArcCount) return std::nullopt;
  return LogEntry{heading, reader.rest()};
}

RowName&& RowName::number(std::uint64_t value, std::size_t width) && {
  append_number(bytes_, value, width);
  return std::move(*this);
}

RowName&& RowName::part(std::string_view bytes) && {
  constexpr std::size_t kUsualName = 64;
  bytes_.reserve(kUsualName);
  for (std::size_t zero = 0; (zero = bytes.find('\0')) != std::string_view::npos; bytes.remove_prefix(zero + 1)) {
    bytes_.append(bytes.substr(0, zero + 1)) += kEscapedZero;
  }
  bytes_.append(bytes) += {'\0', kEndOfPart};
  return std::move(*this);
}

RowName&& RowName::term(std::string_view index, std::string_view text) && {
  return index.ends_with("_int") ? std::move(*this).part(sortable_integer(text)) : std::move(*this).part(text);
}

std::uint64_t RowParts::number(std::size_t width) {
  std::uint64_t value = 0;
  for (; width > 0 && !rest_.empty(); --width, rest_.remove_prefix(1)) {
    value = value << 8 | static_cast<std::uint8_t>(rest_.front());
  }
  return value;
}

std::string RowParts::part() {
  std::string bytes;
  for (std::size_t zero = 0; (zero = rest_.find('\0')) != std::string_view::npos && zero + 1 < rest_.size();) {
    const bool ends = rest_[zero + 1] == kEndOfPart;
    bytes += rest_.substr(0, ends ? zero : zero + 1);
    rest_.remove_prefix(zero + 2);
    if (ends) break;
  }
  return bytes;
}

ObjectKey RowParts::key() {
  ObjectKey key;
  key.bucket.type = part();
  key.bucket.name = part();
  key.name = tail();
  return key;
}

std::string end_of(std::string prefix) {
  ++prefix.back();
  return prefix;
}

}  // namespace kindred
