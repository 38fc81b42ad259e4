#include <catch2/catch.hpp>

#include "chat/gzip.h"
#include "chat/roster.h"
#include "node/service/documents.h"

namespace kindred {
namespace {

class Valve {
 protected:
  Status put(Draft draft, const std::string& kind = "roster") {
    return apply({}, Put{.drafts = {std::move(draft)}, .document_kind = kind},
                 {ActorId{1}, counter, {}, limits, {}, kChatDocumentRules}, object);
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
  CHECK((object.well_formed() && object.siblings[0].content.value == "not gzip" && object.siblings[1].is_deleted()));
}

TEST_CASE_METHOD(Valve, "a write reads only so much, whatever its siblings claim to unzip to") {
  const std::string padding(700 * kKiB, ' ');
  const std::string large = chat::gzip(R"({"val":[{"jid":"large@x"}]})" + padding);
  std::string lying = chat::gzip(R"({"val":[]})" + padding + padding);
  lying.replace(lying.size() - 4, 4, std::string("\1\0\0\0", 4));
  REQUIRE(put({{.value = lying}}).ok());
  for (int i = 0; i < 5; ++i) REQUIRE(put({{.value = large}}).ok());
  REQUIRE(put(adding(0)).ok());
  CHECK(std::ranges::count(object.siblings, large, [](const Sibling& one) { return one.content.value; }) == 3);
  for (int i = 1; i < 20; ++i) REQUIRE(put(adding(i)).ok());
  CHECK(contacts() == 21);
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
