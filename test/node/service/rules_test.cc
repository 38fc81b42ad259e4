#include <catch2/catch.hpp>

#include "crdt/vtag.h"
#include "node/service/property_schema.h"
#include "node/service/request_options.h"
#include "node/service/shown_object.h"
#include "proto/context.h"
#include "proto/riak/codes.h"

namespace kindred {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

// Why the change is refused, or "taken".
std::string verdict(const Properties& stored, std::string_view wanted, const std::string& type = "created") {
  const Result<Properties> changes = check_property_changes(type, stored, *Json::parse(wanted));
  return changes ? "taken" : changes.error().message;
}

const ObjectKey kKey{{.name = "b"}, "k"};

Object three_siblings() {
  Object object;
  object.put({}, {{.dot = {ActorId{1}, 4}, .written = WallTime(3s), .content = {.value = "latest"}},
                  {.dot = {ActorId{1}, 9}, .written = WallTime(1s)},
                  {.dot = {ActorId{2}, 1}, .written = WallTime(2s)}});
  return object;
}

}  // namespace

TEST_CASE("properties that Riak refuses are refused") {
  const Properties hll{{"datatype", R"("hll")"}};
  CHECK_THAT(verdict({}, R"({"n_val":0})"), Contains("n_val must be"));
  CHECK_THAT(verdict({}, R"({"n_val":6})"), Contains("1 to 5"));
  CHECK_THAT(verdict({}, R"({"r":"most"})"), Contains("r must be"));
  CHECK_THAT(verdict({}, R"({"nval":3})"), Contains(R"(no property named "nval")"));
  CHECK_THAT(verdict(hll, R"({"datatype":"set"})"), Contains("only when a bucket type is created"));
  CHECK_THAT(verdict({}, R"({"placement_prefix":8})"), Contains("only when a bucket type is created"));
  CHECK_THAT(verdict(hll, R"({"allow_mult":false})"), Contains("needs allow_mult=true"));
  CHECK_THAT(verdict(hll, R"({"hll_precision":15})"), Contains("can only be lowered"));
  CHECK_THAT(verdict({}, R"({"last_write_wins":true})"), Contains("needs dvv_enabled=false"));
  CHECK_FALSE(check_initial_properties("t", *Json::parse(R"({"datatype":"set","allow_mult":false})")).ok());
}

TEST_CASE("properties that Riak takes are taken") {
  CHECK(verdict({{"datatype", R"("hll")"}}, R"({"hll_precision":12,"datatype":"hll"})") == "taken");
  CHECK(verdict({}, R"({"last_write_wins":true,"dvv_enabled":false,"repl":"realtime"})") == "taken");
  CHECK(verdict({}, R"({"last_write_wins":true,"write_once":false})", "default") == "taken");
  CHECK(check_initial_properties("t", *Json::parse(R"({"datatype":"hll","hll_precision":16})")).ok());
}

TEST_CASE("a write waits for the greater of w and dw, and for one node at least") {
  const BucketRules rules = rules_from(with_defaults("default", {{"n_val", "5"}}));
  const auto w_for = [&](const RequestOptions& options) { return plan_write(kKey, {}, rules, options)->quorum.w; };
  CHECK(w_for({}) == 3);
  CHECK(w_for({.w = 1}) == 3);
  CHECK(w_for({.w = riak::kQuorumAll, .dw = 1}) == 5);
  CHECK(w_for({.w = 0, .dw = 0}) == 1);
  CHECK(w_for({.n_val = 3}) == 2);
  CHECK(plan_write(kKey, {}, rules, {.dw = 6}).error().message == "{n_val_violation,5}");
  CHECK(plan_read(kKey, rules, {.n_val = 6}).error().message == "{n_val_violation,5}");
}

TEST_CASE("the context of one sibling covers none of the others") {
  const Object object = three_siblings();
  for (const Sibling& wanted : object.siblings) {
    const ShownObject shown = show_one(kKey, object, true, {}, vtag_of(wanted.dot)).value();
    REQUIRE(shown.siblings == std::vector{wanted});
    const VectorClock context = *decode_context(kKey, shown.context);
    for (const Sibling& other : object.siblings) CHECK((other == wanted || !context.covers(other.dot)));
  }
}

TEST_CASE("siblings are shown oldest first") {
  std::vector<WallTime> times;
  for (const Sibling& sibling : show(kKey, three_siblings(), true, {}).siblings) times.push_back(sibling.written);
  CHECK(times == std::vector{WallTime(1s), WallTime(2s), WallTime(3s)});
}

TEST_CASE("a bucket without siblings shows the last written, with a context for all") {
  const ShownObject shown = show(kKey, three_siblings(), false, {});
  REQUIRE(shown.siblings.size() == 1);
  CHECK(shown.siblings.front().content.value == "latest");
  CHECK(*decode_context(kKey, shown.context) == three_siblings().clock);
}

}  // namespace kindred
