#include "base/json.h"

#include <catch2/catch.hpp>

namespace kindred {

TEST_CASE("JSON comes back as it was written") {
  const std::string text = R"({"b":[1,-9223372036854775808,2.5,true,null,{}],"a":{"é":"x\u0000y"}})";
  const Result<Json> parsed = Json::parse("\xef\xbb\xbf" + text + "\r\n");
  REQUIRE(parsed.ok());
  CHECK(parsed->dump() == text);
  CHECK((*parsed)["a"]["é"].text() == std::string("x\0y", 3));
  CHECK_FALSE((*parsed)["b"]["missing"]);
}

TEST_CASE("a JSON number is an integer only if it is written as one and fits") {
  const Result<Json> parsed = Json::parse("[9223372036854775807,9223372036854775808,1e2,1e-400]");
  REQUIRE(parsed.ok());
  CHECK(*parsed == Json(Json::Array{INT64_MAX, 0x1p63, 100.0, 0.0}));
}

TEST_CASE("pretty JSON is indented by two spaces") {
  CHECK(Json::parse(R"({"a":[true,null,1.5]})")->pretty() == "{\n  \"a\": [\n    true,\n    null,\n    1.5\n  ]\n}");
}

TEST_CASE("bytes that are not UTF-8 are replaced one by one in JSON") {
  CHECK(Json("a\xff\xe2\x82z\xe2").dump() == "\"a\uFFFD\uFFFD\uFFFDz\uFFFD\"");
}

TEST_CASE("malformed or deeply nested JSON is refused") {
  CHECK_FALSE(Json::parse("").ok());
  CHECK_FALSE(Json::parse("{").ok());
  CHECK_FALSE(Json::parse(std::string("1\0junk", 6)).ok());
  CHECK(Json::parse(std::string(64, '[') + std::string(64, ']')).ok());
  CHECK_THAT(Json::parse(std::string(1'000'000, '[')).error().message, Catch::Contains("64 levels"));
}

}  // namespace kindred
