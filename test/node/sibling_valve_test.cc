#include <catch2/catch.hpp>

#include "crdt/chat/gzip.h"
#include "crdt/chat/roster.h"
#include "node/replica/mutation.h"

namespace kindred {
namespace {

class Valve {
 protected:
  Status put(Draft draft, const std::string& kind = "roster") {
    return apply({}, Put{.drafts = {std::move(draft)}, .document_kind = kind}, {ActorId{1}, counter, {}, limits},
                 object);
  }

  static Draft adding(int number) {
    return {{.value = chat::gzip(R"({"val":[{"jid":"s)" + std::to_string(number) + R"(@x"}]})")}};
  }

  std::size_t contacts() {
    chat::Document all;
    for (const Sibling& sibling : object.siblings) {
      if (auto read = chat::decode(chat::kRosterFormat, sibling.content.value)) all.merge(*read);
    }
    return all.count();
  }

  Limits limits{.max_siblings = 8};
  std::uint64_t counter = 0;
  Object object;
};

TEST_CASE_METHOD(Valve, "a bucket with no document kind refuses a write past the sibling limit") {
  for (int i = 0; i < 8; ++i) REQUIRE(put(adding(i), "none").ok());
  CHECK(put(adding(8), "none").error().code == ErrorCode::too_many_siblings);
}

TEST_CASE_METHOD(Valve, "near the limit a replica merges documents, and keeps tombstones and damaged siblings") {
  REQUIRE(put({{.value = "not gzip"}}).ok());
  REQUIRE(put({.deleted = true}).ok());
  for (int i = 0; i < 50; ++i) REQUIRE(put(adding(i)).ok());
  CHECK(contacts() == 50);
  CHECK((object.well_formed() && object.siblings[0].content.value == "not gzip" && object.siblings[1].deleted));
}

TEST_CASE_METHOD(Valve, "a replica that still has the merged siblings drops them") {
  for (int i = 0; i < 6; ++i) REQUIRE(put(adding(i)).ok());
  Object behind = object;
  REQUIRE(put(adding(6)).ok());
  behind.merge(object);
  CHECK((behind == object && object.siblings.size() == 2 && contacts() == 7));
}

}  // namespace
}  // namespace kindred
