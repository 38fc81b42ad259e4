#include "proto/codec.h"

#include <catch2/catch.hpp>
#include <random>

#include "crdt/object.h"

namespace kindred::codec {
namespace {

using namespace std::string_literals;

enum class Colour : std::uint8_t { red = 1, blue = 200 };

struct Older {
  std::uint32_t number = 0;
  std::string text;

  bool operator==(const Older&) const = default;
};

struct Newer {
  std::uint32_t number = 0;
  std::string text;
  std::int32_t added = -5;
};

struct Everything {
  bool flag = false;
  std::int64_t amount = 0;
  Colour colour = Colour::red;
  WallTime time;
  std::optional<std::string> note;
  std::vector<Older> records;
  std::map<std::string, std::uint64_t> table;
  std::variant<std::uint32_t, std::string> either;

  bool operator==(const Everything&) const = default;
};

Everything sample() { return {true, -2, Colour::blue, WallTime(Duration(64)), "n", {{300, "ab"}}, {{"k", 1}}, "v"}; }

template <typename T>
bool round_trips(const T& value) {
  const Result<T> decoded = decode<T>(encode(value));
  return decoded && *decoded == value;
}

}  // namespace

TEST_CASE("the bytes of a record never change") {
  CHECK(encode(sample()) ==
        "\x17\x01\x03\xc8\x01\x80\x01\x01\x01n\x01\x05\xac\x02\x02"
        "ab\x01\x01k\x01\x01\x01v"s);
}

TEST_CASE("values at the edges of their types round trip") {
  CHECK(round_trips(sample()));
  CHECK(round_trips(Everything{}));
  CHECK(round_trips(UINT64_MAX));
  CHECK(round_trips(INT64_MIN));
  CHECK(round_trips(INT64_MAX));
}

TEST_CASE("nested records round trip on both sides of each step in the size of a length") {
  for (const std::size_t step : {128, 16384}) {
    for (std::size_t size = step - 20; size < step + 2; ++size) {
      CHECK(round_trips(Everything{.records = {{1, std::string(size, '\0')}, {2, "after"}}}));
    }
  }
}

TEST_CASE("a member added at the end is skipped by older readers and defaulted from older bytes") {
  CHECK(*decode<std::vector<Older>>(encode(std::vector<Newer>{{1, "a", 9}, {2, "b", 9}})) ==
        std::vector<Older>{{1, "a"}, {2, "b"}});
  const Newer upgraded = *decode<Newer>(encode(Older{1, "a"}));
  CHECK(upgraded.text == "a");
  CHECK(upgraded.added == -5);
}

TEST_CASE("a record that is cut short or has bytes after it is refused") {
  const std::string bytes = encode(sample());
  for (std::size_t size = 0; size < bytes.size(); ++size) CHECK_FALSE(decode<Everything>(bytes.substr(0, size)).ok());
  CHECK(decode<Everything>(bytes + '\0').error().code == ErrorCode::damaged);
}

TEST_CASE("numbers that do not fit, unknown alternatives and counts beyond the bytes are refused") {
  CHECK_FALSE(decode<std::uint8_t>(encode(256U)).ok());
  CHECK_FALSE(decode<std::int8_t>(encode(-129)).ok());
  CHECK_FALSE(decode<bool>(encode(2U)).ok());
  CHECK_FALSE(decode<std::uint64_t>(std::string(10, '\xff') + '\x01').ok());
  CHECK_FALSE(decode<std::uint64_t>(std::string(9, '\xff') + '\x02').ok());
  CHECK_FALSE(decode<std::variant<bool, std::string>>("\x02\x00"s).ok());
  CHECK_FALSE(decode<std::vector<Older>>(encode(UINT64_MAX)).ok());
  CHECK_FALSE(decode<std::string>(encode(UINT64_MAX)).ok());
}

TEST_CASE("a record that breaks its own rules is refused") {
  CHECK_FALSE(decode<Object>(encode(Object{.siblings = {{.dot = {ActorId{1}, 1}}}})).ok());
}

TEST_CASE("damaged bytes are refused, or give a value that round trips") {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = encode(sample());
    for (auto damage = 1 + random() % 8; damage > 0; --damage) {
      const std::size_t at = random() % bytes.size();
      bytes[at] = static_cast<char>(random());
    }
    const Result<Everything> decoded = decode<Everything>(bytes);
    if (decoded) REQUIRE(round_trips(*decoded));
    refused += decoded ? 0 : 1;
  }
  CHECK(refused > 2500);
}

TEST_CASE("a record's length is right on both sides of each size of varint") {
  for (const std::size_t boundary : {1 << 7, 1 << 14, 1 << 21}) {
    for (std::size_t size = boundary - 12; size <= boundary; ++size) {
      const Everything value{.records = {{7, std::string(size, 'x')}}};
      const Result<Everything> read = decode<Everything>(encode(value));
      CHECK((read && *read == value));
    }
  }
}

TEST_CASE("shared bytes are read without a copy, and outlive the buffer's other holders") {
  struct Sharing {
    std::uint32_t number = 0;
    SharedBytes text;
  };
  const std::string text(100, 'x');
  Sharing read;
  {
    const SharedBytes buffer = encode(Older{7, text});
    REQUIRE(Reader(buffer, &buffer).read(read));
    CHECK(read.text.view().end() == buffer.view().end());
  }
  CHECK(read.text.view() == text);
  CHECK(encode(read) == encode(Older{7, text}));
  CHECK(decode<Sharing>(encode(read))->text.view() == text);
}

}  // namespace kindred::codec
