#include "proto/erlang_term.h"

#include <optional>

namespace kindred::erlang {
namespace {

enum Tag : char {
  kSmallInteger = 97,
  kInteger = 98,
  kAtom = 100,
  kSmallTuple = 104,
  kLargeTuple = 105,
  kEmptyList = 106,
  kByteList = 107,
  kList = 108,
  kBinary = 109,
  kBigInteger = 110,
  kSmallAtom = 115,
  kUtf8Atom = 118,
  kSmallUtf8Atom = 119,
};

// After a failure it has no bytes left, so every read gives nothing and every loop ends.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  Result<Json> whole() {
    if (take(1) != std::string_view(&kVersion, 1)) fail("it does not start with byte 131");
    Json value = term(0);
    if (!rest_.empty()) fail("bytes follow its end");
    if (problem_) return Error{ErrorCode::invalid, "malformed Erlang term: " + *problem_};
    return value;
  }

 private:
  Json term(std::size_t depth) {
    switch (const std::uint32_t tag = number(1)) {
      case kSmallInteger:
        return number(1);
      case kInteger:
        return static_cast<std::int32_t>(number(4));
      case kBigInteger:
        return big_integer();
      case kSmallAtom:
      case kSmallUtf8Atom:
        return take(number(1));
      case kAtom:
      case kUtf8Atom:
        return take(number(2));
      case kBinary:
        return take(number(4));
      case kSmallTuple:
        return items(number(1), depth);
      case kLargeTuple:
        return items(number(4), depth);
      case kEmptyList:
        return Json::Array();
      case kByteList:
        return byte_list();
      case kList:
        return proper_list(depth);
      default:
        return fail("Kindred does not read terms with tag " + std::to_string(tag));
    }
  }

  Json items(std::uint32_t count, std::size_t depth) {
    if (depth >= Json::kMaxDepth) return fail("it is nested more than " + std::to_string(depth) + " levels deep");
    Json::Array values;
    while (count-- > 0 && !problem_) values.push_back(term(depth + 1));
    return values;
  }

  Json proper_list(std::size_t depth) {
    Json values = items(number(4), depth);
    return number(1) == kEmptyList ? std::move(values) : fail("a list has a tail");
  }

  Json byte_list() {
    Json::Array values;
    for (const char byte : take(number(2))) values.emplace_back(static_cast<unsigned char>(byte));
    return values;
  }

  Json big_integer() {
    const std::uint32_t size = number(1);
    const bool negative = number(1) != 0;
    const std::string_view digits = take(size);
    std::uint64_t magnitude = 0;
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
      magnitude = magnitude << 8 | static_cast<unsigned char>(*digit);
    }
    if (size > 8 || magnitude > std::uint64_t{INT64_MAX} + (negative ? 1 : 0))
      return fail("an integer is over 64 bits");
    return negative ? 0 - magnitude : magnitude;
  }

  std::uint32_t number(std::size_t width) {
    std::uint32_t value = 0;
    for (const char byte : take(width)) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) fail("it is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  Json fail(std::string problem) {
    if (!problem_) problem_ = std::move(problem);
    rest_ = {};
    return {};
  }

  std::string_view rest_;
  std::optional<std::string> problem_;
};

std::string tagged(Tag tag, std::uint64_t number) {
  std::string bytes(1, tag);
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

}  // namespace

Result<Json> read(std::string_view bytes) { return Reader(bytes).whole(); }

std::string integer(std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  if (bits <= UINT8_MAX) return {kSmallInteger, static_cast<char>(number)};
  if (number >= INT32_MIN && number <= INT32_MAX) return tagged(kInteger, bits);
  std::string digits;
  for (std::uint64_t rest = number < 0 ? 0 - bits : bits; rest > 0; rest >>= 8) digits += static_cast<char>(rest);
  return std::string{kBigInteger, static_cast<char>(digits.size()), static_cast<char>(number < 0)} + digits;
}

std::string binary(std::string_view bytes) { return tagged(kBinary, bytes.size()).append(bytes); }

std::string pair(std::string_view first, std::string_view second) {
  return std::string{kSmallTuple, 2}.append(first).append(second);
}

std::string list(std::span<const std::string> items) {
  std::string bytes = items.empty() ? "" : tagged(kList, items.size());
  for (const std::string& item : items) bytes += item;
  bytes += kEmptyList;
  return bytes;
}

}  // namespace kindred::erlang
