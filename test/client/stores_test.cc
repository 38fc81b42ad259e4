#include <catch2/catch.hpp>

#include "client/privacy_store.h"
#include "crdt/chat/gzip.h"
#include "proto/riak/objects.pb.h"
#include "proto/riak/properties.pb.h"
#include "proto/riak/queries.pb.h"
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
    if (frame.code == Code::set_bucket_req) set = message_in<riak::RpbSetBucketReq>(frame).props();
    if (frame.code == Code::get_bucket_req) {
      riak::RpbGetBucketResp reply;
      reply.mutable_props()->set_n_val(3);
      return reply_of(Code::get_bucket_resp, &reply);
    }
    if (frame.code == Code::range_req) {
      riak::RangeResp reply;
      reply.set_more(!siblings.empty());
      return reply_of(Code::range_resp, &reply);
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
  riak::RpbBucketProps set;
  FakeNode node{[this](const riak::Frame& frame) { return answer(frame); }};
  Client client{{.nodes = {node.address()}, .learn_members = false, .timeout = std::chrono::seconds(60)}};
  RosterStore rosters{client, {.name = "rosters"}};
  PrivacyStore privacy{client, {.name = "privacy"}};
};

TEST_CASE_METHOD(Stores, "a load merges siblings and writes the merge back over them") {
  siblings = {R"({"val":[{"jid":"a@x"}]})", R"({"val":[{"jid":"b@x"}]})"};
  CHECK(rosters.load("p")->contacts().size() == 2);
  REQUIRE(puts.size() == 1);
  CHECK((puts[0].vclock() == "context" && puts[0].keep_siblings() && written().count() == 2));
}

TEST_CASE_METHOD(Stores, "a damaged sibling is an error that names the key, and nothing is written") {
  siblings = {R"({"val":[{"jid":"a@x"}]})", "{"};
  for (const Error& error :
       {rosters.load("sum7").error(), rosters.invite("sum7", "b@x").error(), rosters.remove("sum7", "a@x").error()}) {
    CHECK(error.code == ErrorCode::damaged);
    CHECK_THAT(error.message, Catch::Contains("sum7") && Catch::Contains("rosters"));
  }
  CHECK(puts.empty());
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

TEST_CASE_METHOD(Stores, "a roster bucket gets siblings, and five copies only if it is empty") {
  const bool empty = GENERATE(true, false);
  if (!empty) siblings = {R"({"val":[]})"};
  REQUIRE(rosters.invite("p", "a@x").ok());
  REQUIRE(rosters.invite("p", "b@x").ok());
  CHECK(set.allow_mult());
  CHECK(set.n_val() == (empty ? 5 : 0));
  CHECK(node.received(Code::set_bucket_req) == 1);
}

}  // namespace
}  // namespace kindred::client
