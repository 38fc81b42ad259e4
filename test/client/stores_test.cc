#include <catch2/catch.hpp>

#include "chat/gzip.h"
#include "client/login.h"
#include "proto/riak/chat.pb.h"
#include "proto/riak/objects.pb.h"
#include "test/client/fake_node.h"

namespace kindred::client {
namespace {

using riak::Code;

// A node that shows the siblings it is given, and notes what is written.
class Stores {
 protected:
  std::optional<std::string> answer(const riak::Frame& frame) {
    const std::lock_guard lock(mutex);
    if (frame.code == Code::get_req) return answer_get(message_in<riak::RpbGetReq>(frame));
    if (frame.code == Code::put_req) puts.push_back(message_in<riak::RpbPutReq>(frame));
    if (frame.code == Code::document_bucket_req && bucket_is_unused) return refusal(ErrorCode::not_found);
    if (frame.code == Code::time_req) {
      riak::TimeResp reply;
      reply.set_earliest((wall_clock() + cluster_ahead).time_since_epoch().count());
      reply.set_latest(reply.earliest());
      return reply_of(Code::time_resp, &reply);
    }
    return reply_of(Code(static_cast<int>(frame.code) + 1));
  }

  std::string answer_get(const riak::RpbGetReq& request) {
    if (!request.keep_siblings()) return refusal(ErrorCode::invalid);
    if (reads == Reads::fail || (request.has_pr() && reads == Reads::miss_an_owner)) {
      return refusal(ErrorCode::unavailable);
    }
    riak::RpbGetResp reply;
    reply.set_vclock("context");
    reply.set_partial(reads == Reads::partial);
    for (const std::string& json : siblings) reply.add_content()->set_value(chat::gzip(json));
    return reply_of(Code::get_resp, &reply);
  }

  chat::Document written() { return *chat::decode(chat::kRosterFormat, puts.back().content().value()); }

  enum class Reads { work, fail, partial, miss_an_owner };
  std::mutex mutex;
  std::atomic<Reads> reads = Reads::work;
  std::vector<std::string> siblings;
  std::vector<riak::RpbPutReq> puts;
  bool bucket_is_unused = false;
  Duration cluster_ahead{0};
  std::vector<Error> damage;
  FakeNode node{[this](const riak::Frame& frame) { return answer(frame); }};
  Client client{{.nodes = {node.address()}, .learn_members = false, .timeout = std::chrono::seconds(60)}};
  RosterStore rosters{
      client, {.name = "rosters"}, {}, {.on_damage = [this](const Error& error) { damage.push_back(error); }}};
  OfflineStore offline{client, {.name = "offline"}};
  PrivacyStore privacy{client, {.name = "privacy"}};
};

TEST_CASE_METHOD(Stores, "a load merges siblings and writes the merge back over them") {
  siblings = {R"({"val":[{"jid":"a@x"}]})", R"({"val":[{"jid":"b@x"}]})"};
  CHECK(rosters.load("p")->contacts().size() == 2);
  REQUIRE(puts.size() == 1);
  CHECK((puts[0].vclock() == "context" && puts[0].keep_siblings() && written().count() == 2));
}

TEST_CASE_METHOD(Stores, "a damaged sibling is reported, the others are read, and a change stands beside them") {
  siblings = {R"({"val":[{"jid":"a@x"}]})", "{"};
  CHECK(rosters.load("sum7")->contacts().size() == 1);
  REQUIRE(damage.size() == 1);
  CHECK_THAT(damage[0].message, Catch::Contains("sum7") && Catch::Contains("rosters"));
  CHECK(puts.empty());
  REQUIRE(rosters.invite("sum7", "b@x").ok());
  CHECK((!puts.back().has_vclock() && written().count() == 1 && written().find("b@x") != nullptr));
}

TEST_CASE_METHOD(Stores, "no path gives privacy lists that may lack a block") {
  siblings = {R"({"val":[]})"};
  ErrorCode expected = GENERATE(ErrorCode::damaged, ErrorCode::unavailable, ErrorCode::not_found);
  if (expected == ErrorCode::damaged) siblings.emplace_back("{");
  if (expected == ErrorCode::unavailable) reads = Reads::miss_an_owner;
  bucket_is_unused = expected == ErrorCode::not_found;
  CHECK(privacy.check("p", {"p@x", "a@x"}, rosters).error().code == expected);
  CHECK(privacy.load("p").error().code == expected);
  CHECK(load_login("p", rosters, privacy, offline).error().code == expected);
  CHECK(rosters.load("p").ok());
}

TEST_CASE_METHOD(Stores, "a change is stamped with the cluster's time, and names its kind") {
  cluster_ahead = -std::chrono::days(400);
  REQUIRE(rosters.invite("p", "a@x").ok());
  CHECK(std::chrono::abs(written().latest - (wall_clock() + cluster_ahead)) < std::chrono::hours(1));
  CHECK(puts.back().document_kind() == "roster");
  CHECK(node.received(Code::time_req) == 1);
}

TEST_CASE_METHOD(Stores, "when the read fails adds and removals go out alone, edits fail, and nobody is allowed") {
  reads = GENERATE(Reads::fail, Reads::partial);
  siblings = {R"({"val":[{"jid":"a@x"}]})"};
  CHECK(rosters.edit("p", "a@x", {.nick = "A"}).error().code == ErrorCode::unavailable);
  CHECK(privacy.check("p", {"p@x", "a@x"}, rosters).error().code == ErrorCode::unavailable);
  CHECK(puts.empty());
  REQUIRE(rosters.invite("p", "b@x").ok());
  CHECK((!puts.back().has_vclock() && written().entries.size() == 1 && written().find("b@x") != nullptr));
  REQUIRE(rosters.remove("p", "a@x").ok());
  CHECK((!puts.back().has_vclock() && written().entries.size() == 1 && written().count() == 0));
}

TEST_CASE_METHOD(Stores, "old removals are dropped only after a read of all owners, and recent ones never") {
  std::string removed = R"("recent@x":)" + std::to_string(wall_clock().time_since_epoch().count());
  for (int i = 0; i < 50; ++i) removed += ",\"" + std::to_string(i) + "@x\":1000";
  siblings = {R"({"val":[],"stamps":{"val":[],"removed":{)" + removed + "}}}"};
  reads = Reads::miss_an_owner;
  REQUIRE(rosters.invite("p", "a@x").ok());
  CHECK(written().entries.size() == 52);
  reads = Reads::work;
  REQUIRE(rosters.invite("p", "a@x").ok());
  CHECK(written().entries.size() == 2);
}

}  // namespace
}  // namespace kindred::client
