#include <catch2/catch.hpp>

#include "crdt/datatypes/encoding.h"
#include "crdt/datatypes/siblings.h"

namespace kindred::datatypes {
namespace {

using namespace std::string_literals;
using Members = std::vector<std::string>;

struct Replica {
  Dot last;
  Object object;

  explicit Replica(std::uint64_t actor) : last{ActorId{actor}, 0} {}

  Dot next_dot() { return {last.actor, ++last.counter}; }
  Status try_to(const Operation& operation) { return update(object, operation, {.dot = next_dot()}, {}); }
  void apply(const Operation& operation) { REQUIRE(try_to(operation).ok()); }
  void erase() { object.put(VectorClock(object.clock), {{.dot = next_dot(), .kind = Sibling::Kind::tombstone}}); }
  [[nodiscard]] Value value(Kind kind) const { return value_in(object, kind, {})->value(); }
};

Operation increment(std::int64_t amount) { return {{{.field = {.kind = Kind::counter}, .increment = amount}}}; }

Operation change(Members adds, Members removes = {}, std::optional<VectorClock> context = {}) {
  return {{{.field = {.kind = Kind::set}, .adds = std::move(adds), .removes = std::move(removes)}}, std::move(context)};
}

Operation nested_maps(std::uint32_t depth) {
  Operation operation;
  for (std::uint32_t level = 0; level <= depth; ++level) {
    operation.edits.push_back({.depth = level, .field = {.kind = Kind::map}});
  }
  return operation;
}

}  // namespace

TEST_CASE("a counter that is deleted and incremented again is not swallowed by an old copy") {
  Replica a(1);
  Replica b(2);
  a.apply(increment(100));
  b.object = a.object;
  b.apply(increment(20));
  a.erase();
  SECTION("while the tombstone is held") {}
  SECTION("after the tombstone was removed") { a.object = {}; }
  a.apply(increment(3));
  a.object.merge(b.object);
  CHECK(a.value(Kind::counter).read().number == 23);
}

TEST_CASE("an old copy brings back none of the members that a delete saw, once the set has been made again") {
  Replica a(1);
  Replica b(2);
  b.apply(change({"deleted"}));
  a.object = b.object;
  b.apply(change({"unseen"}));
  a.erase();
  a.apply(change({"new"}));
  a.object.merge(b.object);
  CHECK(a.value(Kind::set).read().members == Members{"new", "unseen"});
}

TEST_CASE("a removal that overtakes its add takes effect when the add arrives, and then leaves no trace") {
  Replica a(1);
  Replica b(2);
  a.apply(change({"x", "y"}));
  b.apply(change({}, {"x"}, a.value(Kind::set).clock));
  b.object.merge(a.object);
  CHECK(b.value(Kind::set).read().members == Members{"y"});
  CHECK(b.value(Kind::set).root.parts.size() == 1);
}

TEST_CASE("a member that one operation adds and removes stays only if there is a context") {
  Replica a(1);
  a.apply(change({"x"}, {"x"}));
  CHECK(a.value(Kind::set).read().members.empty());
  a.apply(change({"x"}, {"x"}, a.value(Kind::set).clock));
  CHECK(a.value(Kind::set).read().members == Members{"x"});
}

TEST_CASE("removing what is absent fails in Riak's words") {
  CHECK(Replica(1).try_to(change({"a"}, {"m"})).error() ==
        Error{ErrorCode::precondition_failed, R"({precondition,{not_present,<<"m">>}})"});
}

TEST_CASE("a counter refuses to overflow, and copies that overflow together stop at the limit") {
  Replica a(1);
  Replica b(2);
  a.apply(increment(INT64_MAX));
  CHECK(a.try_to(increment(1)).error().code == ErrorCode::invalid);
  b.apply(increment(5));
  a.object.merge(b.object);
  CHECK(a.value(Kind::counter).read().number == INT64_MAX);
  a.apply(increment(-10));
  CHECK(a.value(Kind::counter).read().number == INT64_MAX - 5);
}

TEST_CASE("maps nest to the limit and no further, in operations and in stored bytes") {
  Replica a(1);
  a.apply(nested_maps(kMaxDepth));
  CHECK(a.try_to(nested_maps(kMaxDepth + 1)).error().code == ErrorCode::too_large);
  Value deeper = a.value(Kind::map);
  deeper.root = {.parts = {{{.kind = Kind::map}, deeper.root}}};
  CHECK(decode(encode(deeper)).error().code == ErrorCode::damaged);
}

TEST_CASE("edits that have no map to belong to are refused") {
  Operation operation = nested_maps(1);
  SECTION("too deep") { operation.edits[1].depth = 2; }
  SECTION("a second whole") { operation.edits[1].depth = 0; }
  SECTION("inside a counter") { operation.edits[0].field.kind = Kind::counter; }
  SECTION("a kind that maps cannot hold") { operation.edits[1].field.kind = Kind::hll; }
  SECTION("a kind that only maps can hold") { operation.edits = {{.field = {.kind = Kind::flag}}}; }
  CHECK(Replica(1).try_to(operation).error().code == ErrorCode::invalid);
}

TEST_CASE("an update keeps a plain sibling, and never overwrites a value that it cannot read") {
  Replica a(1);
  a.object.put({}, {{.dot = a.next_dot(), .content = {.value = "plain"}}});
  a.apply(increment(1));
  CHECK(a.object.siblings.size() == 2);
  a.object.put({}, {{.dot = a.next_dot(), .content = {.value = "?", .content_type = "application/riak_counter"}}});
  CHECK(a.try_to(increment(1)).error().code == ErrorCode::damaged);
  CHECK(a.object.siblings.size() == 3);
}

TEST_CASE("the stored bytes never change, and a newer format is refused by name") {
  Replica a(7);
  a.apply({{{.field = {.kind = Kind::map}}, {.depth = 1, .field = {"n", Kind::counter}, .increment = -2}}});
  std::string bytes = a.object.siblings[0].content.value;
  CHECK(bytes == "KDT\1\5\1\7\1\1\0\1\0\1\1n\1\1\0\1\3\0"s);
  bytes[3] = 2;
  CHECK_THAT(decode(bytes).error().message, Catch::Contains("format 2"));
}

TEST_CASE("a HyperLogLog is exact for a few members and close for many") {
  HyperLogLog sketch;
  sketch.limit_precision(kDefaultPrecision);
  CHECK(sketch.estimate() == 0);
  for (int count = 1; count <= 200'000; ++count) {
    sketch.add("player" + std::to_string(count));
    if (count <= 20) CHECK(sketch.estimate() == count);
    if (count % 10'000 == 0) CHECK(sketch.estimate() == Approx(count).epsilon(0.025));
  }
}

}  // namespace kindred::datatypes
