#include "base/units.h"

#include <catch2/catch.hpp>

namespace kindred {

using namespace std::chrono_literals;

TEST_CASE("sizes are read as people type them") {
  CHECK(*parse_size("512") == 512);
  CHECK(*parse_size("64KiB") == 65'536);
  CHECK(*parse_size("1.5 GiB") == 1'610'612'736);
  CHECK(*parse_size("50MB") == 50'000'000);
  CHECK(*parse_size("2g") == 2'147'483'648);
  for (const char* text : {"", "GiB", "-1", "1 GiB 2", "1x", "inf", "nan", "1e3", "99999999TiB"}) {
    CHECK_FALSE(parse_size(text).ok());
  }
}

TEST_CASE("durations are read as people type them, and need a unit") {
  CHECK(*parse_duration("200ms") == 200ms);
  CHECK(*parse_duration("1.5s") == 1500ms);
  CHECK(*parse_duration("1h30m") == 90min);
  CHECK(*parse_duration("7 d") == 168h);
  CHECK(*parse_duration("0") == 0s);
  for (const char* text : {"", "5", "1h30", "-1s", "soon", "999999w"}) CHECK_FALSE(parse_duration(text).ok());
}

TEST_CASE("round sizes and durations are shown exactly") {
  for (const char* text : {"0B", "16KiB", "50MiB", "1.5GiB"}) CHECK(format_size(*parse_size(text)) == text);
  for (const char* text : {"200ms", "1s", "1m30s", "1h", "2d3h"}) CHECK(format_duration(*parse_duration(text)) == text);
}

}  // namespace kindred
