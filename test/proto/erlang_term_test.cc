#include "proto/erlang_term.h"

#include <catch2/catch.hpp>

namespace kindred::erlang {

using namespace std::string_literals;

TEST_CASE("integers are written as Erlang writes them, and read back") {
  CHECK(integer(255) == "a\xff");
  CHECK(integer(-1) == "b\xff\xff\xff\xff");
  CHECK(integer(-(std::int64_t{1} << 32)) == "n\5\1\0\0\0\0\1"s);
  for (const std::int64_t number : {0L, 256L, -1L, INT32_MAX + 1L, INT32_MIN - 1L, INT64_MAX, INT64_MIN}) {
    CHECK(*read(kVersion + integer(number)) == Json(number));
  }
  CHECK_FALSE(read("\x83n\x08\0\0\0\0\0\0\0\0\x80"s).ok());
}

TEST_CASE("a term is read whole or not at all") {
  const std::string items[] = {pair("d\0\2ok"s, binary("x")), "w\4true", "k\0\2\1\2"s, list({})};
  const std::string term = kVersion + list(items);
  CHECK(read(term)->dump() == R"([["ok","x"],"true",[1,2],[]])");
  for (std::size_t size = 0; size < term.size(); ++size) REQUIRE_FALSE(read(term.substr(0, size)).ok());
  CHECK_FALSE(read(term + "j").ok());
}

TEST_CASE("a term that claims billions of items, or nests without end, is refused") {
  for (const char* term : {"\x83l\xff\xff\xff\xffj", "\x83i\xff\xff\xff\xff", "\x83m\xff\xff\xff\xff"}) {
    CHECK_THAT(read(term).error().message, Catch::Contains("cut short"));
  }
  std::string nested(1, kVersion);
  for (int level = 0; level < 100'000; ++level) nested += "h\1";
  CHECK_THAT(read(nested).error().message, Catch::Contains("64 levels"));
}

}  // namespace kindred::erlang
