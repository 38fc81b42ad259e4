#pragma once

#include <boost/pfr/core.hpp>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"
#include "base/shared_bytes.h"
#include "base/varint.h"

// The encoding of Kindred's own records and peer messages, for plain structs, as docs/formats.md describes it.
//
// A struct is its members in order, so the declaration is the format: never remove, reorder or retype a member of
// a struct that is stored or sent. New members go at the end, where older readers skip them and newer readers of
// older bytes keep the default. scripts/check_formats.py enforces this. A struct with a `well_formed()` member is
// checked as it is read.
namespace kindred::codec {

template <typename T>
concept Record = std::is_aggregate_v<T>;

// Writes at a pointer and moves it on or, given a number as `Out`, only adds to it how many bytes that would take.
template <typename Out>
class BasicWriter {
 public:
  explicit BasicWriter(Out out) : out_(out) {}

  [[nodiscard]] Out position() const { return out_; }

  void write(std::unsigned_integral auto number) { varint(number); }
  void write(std::signed_integral auto number) { varint(to_zigzag(number)); }
  template <typename T>
  requires std::is_enum_v<T>
  void write(T value) { varint(static_cast<std::uint64_t>(value)); }
  void write(std::chrono::microseconds duration) { write(duration.count()); }
  template <typename Clock>
  void write(std::chrono::time_point<Clock, std::chrono::microseconds> time) {
    write(time.time_since_epoch());
  }
  void write(std::string_view bytes) {
    varint(bytes.size());
    if constexpr (kMeasures) {
      out_ += bytes.size();
    } else {
      out_ += bytes.copy(out_, bytes.size());
    }
  }
  void write(const std::string& bytes) { write(std::string_view(bytes)); }
  template <typename T>
  void write(const std::optional<T>& value) {
    varint(value ? 1 : 0);
    if (value) write(*value);
  }
  template <typename T>
  void write(const std::vector<T>& items) {
    varint(items.size());
    for (const T& item : items) write(item);
  }
  template <typename K, typename V>
  void write(const std::map<K, V>& entries) {
    varint(entries.size());
    for (const auto& [key, value] : entries) {
      write(key);
      write(value);
    }
  }
  template <typename... Ts>
  void write(const std::variant<Ts...>& value) {
    varint(value.index());
    std::visit([this](const auto& held) { this->write(held); }, value);
  }
  // A record's length comes first, so it is measured before it is written. Its bytes then never have to move.
  template <Record T>
  void write(const T& record) {
    BasicWriter<std::size_t> members(0);
    members.write_members(record);
    varint(members.position());
    if constexpr (kMeasures) {
      out_ += members.position();
    } else {
      write_members(record);
    }
  }

  void write_members(const Record auto& record) {
    boost::pfr::for_each_field(record, [this](const auto& member) { this->write(member); });
  }

 private:
  static constexpr bool kMeasures = std::is_integral_v<Out>;

  void varint(std::uint64_t number) {
    if constexpr (kMeasures) {
      out_ += varint_size(number);
    } else {
      out_ = put_varint(out_, number);
    }
  }

  Out out_;
};

// Appends to a string, which grows once for each value.
class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}

  void write(const auto& value) {
    BasicWriter<std::size_t> end(out_.size());
    end.write(value);
    BasicWriter<char*>(grow_to(end.position())).write(value);
  }

 private:
  char* grow_to(std::size_t size) {
    const std::size_t start = out_.size();
    out_.resize(size);
    return out_.data() + start;
  }

  std::string& out_;
};

// Each read returns false if the bytes are malformed. A std::string_view that is read points into them.
class Reader {
 public:
  // If `bytes` lie within `buffer`, a SharedBytes that is read shares that instead of holding a copy.
  explicit Reader(std::string_view bytes, const SharedBytes* buffer = nullptr) : rest_(bytes), buffer_(buffer) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  template <std::unsigned_integral T>
  bool read(T& number) {
    std::uint64_t wide = 0;
    if (!varint(wide)) return false;
    number = static_cast<T>(wide);
    return number == wide;
  }
  template <std::signed_integral T>
  bool read(T& number) {
    std::uint64_t zigzag = 0;
    if (!varint(zigzag)) return false;
    const std::int64_t wide = from_zigzag(zigzag);
    number = static_cast<T>(wide);
    return number == wide;
  }
  template <typename T>
  requires std::is_enum_v<T>
  bool read(T& value) { return read_as<std::make_unsigned_t<std::underlying_type_t<T>>>(value); }
  bool read(std::chrono::microseconds& duration) { return read_as<std::int64_t>(duration); }
  template <typename Clock>
  bool read(std::chrono::time_point<Clock, std::chrono::microseconds>& time) {
    return read_as<std::chrono::microseconds>(time);
  }
  bool read(std::string_view& bytes);
  bool read(std::string& bytes);
  bool read(SharedBytes& bytes);
  template <typename T>
  bool read(std::optional<T>& value) {
    bool present = false;
    value.reset();
    return read(present) && (!present || read(value.emplace()));
  }
  template <typename T>
  bool read(std::vector<T>& items) {
    std::size_t count = 0;
    items.clear();
    if (!read(count)) return false;
    if (count > 1) items.reserve(std::min(count, kFewItems));
    while (count-- > 0) {
      if (!read(items.emplace_back())) return false;
    }
    return true;
  }
  template <typename K, typename V>
  bool read(std::map<K, V>& entries) {
    std::size_t count = 0;
    entries.clear();
    if (!read(count)) return false;
    while (count-- > 0) {
      K key{};
      if (!read(key) || !read(entries[std::move(key)])) return false;
    }
    return true;
  }
  template <typename... Ts>
  bool read(std::variant<Ts...>& value) {
    std::size_t index = 0;
    std::size_t candidate = 0;
    return read(index) && ((index == candidate++ && read(value.template emplace<Ts>())) || ...);
  }
  template <Record T>
  bool read(T& record) {
    std::string_view body;
    bool ok = read(body);
    Reader fields(body, buffer_);
    boost::pfr::for_each_field(record, [&](auto& member) { ok = ok && (fields.at_end() || fields.read(member)); });
    if constexpr (requires { record.well_formed(); }) ok = ok && record.well_formed();
    return ok;
  }

 private:
  static constexpr std::size_t kFewItems = 8;  // The most to reserve, since the count may be corrupt.

  // Most numbers and lengths take one byte.
  bool varint(std::uint64_t& number) {
    if (rest_.empty() || static_cast<std::uint8_t>(rest_.front()) >= 0x80) return long_varint(number);
    number = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return true;
  }
  bool long_varint(std::uint64_t& number);

  template <typename Raw, typename T>
  bool read_as(T& value) {
    Raw raw{};
    if (!read(raw)) return false;
    value = T(raw);
    return true;
  }

  std::string_view rest_;
  const SharedBytes* buffer_;
};

template <typename T>
[[nodiscard]] std::string encode(const T& value) {
  std::string bytes;
  Writer(bytes).write(value);
  return bytes;
}

template <typename T>
Result<T> decode(std::string_view bytes) {
  T value{};
  Reader reader(bytes);
  if (!reader.read(value) || !reader.at_end()) return Error{ErrorCode::damaged, "malformed record"};
  return value;
}

}  // namespace kindred::codec
