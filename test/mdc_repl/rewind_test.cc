#include "mdc_repl/snapshot/rewind.h"

#include <catch2/catch.hpp>

#include "crdt/datatypes/siblings.h"

namespace kindred::snapshot {
namespace {

using datatypes::Kind;

constexpr WallTime kNow{std::chrono::seconds(1000)};
constexpr ActorId kWriter{1};

Object updated(Object object, const datatypes::Edit& edit) {
  const Sibling written{{kWriter, object.clock.counter_of(kWriter) + 1}, kNow};
  REQUIRE(datatypes::update(object, {.edits = {edit}}, written, kNow));
  return object;
}

datatypes::Reading reading_of(const Object& object, Kind kind) {
  return datatypes::value_in(object, kind, kNow)->value().read();
}

TEST_CASE("a rewound set keeps its members beside a copy that saw them removed") {
  const Object saved = updated({}, {.field = {.kind = Kind::set}, .adds = {"a", "b"}});
  const Object current = updated(saved, {.field = {.kind = Kind::set}, .adds = {"mistake"}, .removes = {"a"}});
  Object merged = rewind(current, saved, ActorId{2}, kNow).value();
  merged.merge(updated(current, {.field = {.kind = Kind::set}, .adds = {"racing"}}));

  REQUIRE(merged.siblings.size() == 2);
  CHECK(reading_of(merged, Kind::set).members == std::vector<std::string>{"a", "b", "racing"});
}

TEST_CASE("two rewinds at once do not double a counter") {
  const Object saved = updated({}, {.field = {.kind = Kind::counter}, .increment = 5});
  Object current = updated(saved, {.field = {.kind = Kind::counter}, .increment = 100});
  const Object first = rewind(current, saved, ActorId{2}, kNow).value();
  const Object second = rewind(current, saved, ActorId{3}, kNow).value();
  current.merge(first);
  current.merge(second);

  CHECK(reading_of(current, Kind::counter).number == 5);
  CHECK_FALSE(rewind(current, saved, ActorId{4}, kNow));
}

TEST_CASE("a rewind replaces a value that was written by a clock far ahead, and wins beside it") {
  Object saved;
  saved.put({}, {{.dot = {kWriter, 1}, .written = kNow, .content = {"good"}}});
  Object current = saved;
  current.put(saved.clock, {{.dot = {kWriter, 2}, .written = kNow + std::chrono::hours(9), .content = {"bad"}}});
  const Object rewound = rewind(current, saved, ActorId{2}, kNow).value();
  CHECK(rewound.last_written().written > current.last_written().written);

  current.merge(rewound);
  current.merge(saved);
  REQUIRE(current.siblings.size() == 1);
  CHECK(current.last_written().content.value == "good");
}

}  // namespace
}  // namespace kindred::snapshot
