#include "base/rfc3339.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

TEST_CASE("a time in RFC 3339 is read with any offset and fraction, and written in UTC") {
  const WallTime time(Duration(1'700'000'100'000'250));
  CHECK(format_rfc3339(time) == "2023-11-14T22:15:00.000250Z");
  CHECK(parse_rfc3339("2023-11-14T22:15:00.000250Z") == time);
  CHECK(parse_rfc3339("2023-11-15t03:45:00.000250999+05:30") == time);
  CHECK(parse_rfc3339("2023-11-14T14:15:00-08:00") == time - Duration(250));
  CHECK(parse_rfc3339("2023-11-14T22:15:00.5z") == time + Duration(499'750));
}

TEST_CASE("text that is not wholly a real time in RFC 3339 is refused") {
  const char* text = GENERATE("", "2023-11-14", "2023-11-14T22:15:00", "2023-02-29T00:00:00Z", "2023-11-14T24:00:00Z",
                              "2023-11-14T22:15:00.Z", "2023-11-14T22:15:00+0100", "2023-11-14T22:15:00+24:00",
                              "2023-11-14T22:15:00Z ", "2023-11-14T-2:15:00Z");
  CHECK_FALSE(parse_rfc3339(text).has_value());
}

}  // namespace
}  // namespace kindred
