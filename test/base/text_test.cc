#include "base/text.h"

#include <catch2/catch.hpp>

namespace kindred {

TEST_CASE("quoted text cannot end its line or its quotes") {
  CHECK(quote("") == R"("")");
  CHECK(quote("a\"b\\c") == R"("a\"b\\c")");
  CHECK(quote(std::string_view("\r\n\0\x1b\x7f", 5)) == R"("\x0d\x0a\x00\x1b\x7f")");
  CHECK(quote("Zoë") == "\"Zoë\"");
}

TEST_CASE("quoted text is cut short, and says so") {
  const std::string longest(200, 'a');
  CHECK(quote(longest) == '"' + longest + '"');
  CHECK(quote(longest + "b") == '"' + longest + "\"...");
}

}  // namespace kindred
