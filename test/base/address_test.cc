#include "base/address.h"

#include <catch2/catch.hpp>

namespace kindred {

TEST_CASE("an address reads back as it was written") {
  for (const char* text : {"127.0.0.1:8098", "db-1.example:1", "[::1]:65535"}) {
    CHECK(Address::parse(text)->text() == text);
  }
  CHECK(*Address::parse("[::1]:80") == Address{"::1", 80});
}

TEST_CASE("anything but HOST:PORT is refused") {
  for (const char* text : {"", "8098", ":8098", "a:", "a:0", "a:65536", "a:80x", "::1:80", "http://a:80", "a;b:80"}) {
    CHECK_FALSE(Address::parse(text).ok());
  }
}

}  // namespace kindred
