#include "client/client.h"

#include <catch2/catch.hpp>

#include "proto/riak/cluster_map.pb.h"
#include "proto/riak/objects.pb.h"
#include "test/client/fake_node.h"

namespace kindred::client {
namespace {

using riak::Code;
using namespace std::chrono_literals;

ObjectKey key(const std::string& name) { return {{.name = "b"}, name}; }

// A get gives the key's name as its context.
std::optional<std::string> healthy(const riak::Frame& frame) {
  if (frame.code != Code::get_req) return reply_of(Code(static_cast<int>(frame.code) + 1));
  riak::RpbGetResp reply;
  reply.set_vclock(message_in<riak::RpbGetReq>(frame).key());
  return reply_of(Code::get_resp, &reply);
}

std::optional<std::string> silent(const riak::Frame& /*frame*/) { return ""; }
std::optional<std::string> hangs_up(const riak::Frame& /*frame*/) { return std::nullopt; }
std::optional<std::string> overloaded(const riak::Frame& /*frame*/) { return refusal(ErrorCode::overload); }

ClientOptions only(std::vector<std::string> nodes) {
  return {.nodes = std::move(nodes), .learn_members = false, .timeout = 60s, .attempt_timeout = 100ms};
}

TEST_CASE("reads and repeatable writes get past a node that hangs up, is silent or is overloaded") {
  FakeNode bad(GENERATE(&hangs_up, &silent, &overloaded));
  FakeNode good(healthy);
  for (int fresh = 0; fresh < 100 && (bad.received(Code::get_req) == 0 || bad.received(Code::put_req) == 0); ++fresh) {
    CHECK(Client(only({bad.address(), good.address()})).get({key("k")})->context == "k");
    CHECK(Client(only({bad.address(), good.address()})).put({.key = key("k"), .repeatable = true}).ok());
  }
  CHECK(bad.received(Code::put_req) > 0);
}

TEST_CASE("a write that may have been applied is not sent again") {
  FakeNode one(hangs_up);
  FakeNode other(hangs_up);
  Client client(only({one.address(), other.address()}));
  CHECK(client.put({key("k")}).error().code == ErrorCode::outcome_unknown);
  CHECK(client.remove({key("k")}).error().code == ErrorCode::outcome_unknown);
  CHECK(one.received(Code::put_req) + other.received(Code::put_req) == 1);
  CHECK(one.received(Code::del_req) + other.received(Code::del_req) == 1);
}

TEST_CASE("a refusal keeps its type and is not retried, on a connection that is used again") {
  FakeNode node([](const riak::Frame&) { return refusal(ErrorCode::too_large); });
  Client client(only({node.address()}));
  for (int i = 0; i < 3; ++i) CHECK(client.get({key("k")}).error().code == ErrorCode::too_large);
  CHECK(node.received(Code::get_req) == 3);
  CHECK(node.connections() == 1);
}

TEST_CASE("a call ends at its deadline with an error that names the node") {
  FakeNode node(silent);
  const Error error = Client(only({node.address()})).get({key("k")}, from_now(500ms)).error();
  CHECK(error.code == ErrorCode::timeout);
  CHECK_THAT(error.message, Catch::Contains(node.address()));
}

TEST_CASE("a malformed address is an error of every call") {
  Client client(only({"nonsense"}));
  const std::vector<Get> batch = {{key("k")}};
  CHECK(client.get(batch[0]).error().code == ErrorCode::invalid);
  CHECK(client.get(batch)[0].error().code == ErrorCode::invalid);
}

TEST_CASE("a batch is answered in its own order, whichever nodes fail") {
  FakeNode bad(GENERATE(&healthy, &hangs_up, &silent));
  FakeNode good(healthy);
  std::vector<Get> batch;
  for (int i = 0; i < 1500; ++i) batch.push_back({key(std::to_string(i))});
  const auto answers = Client(only({bad.address(), good.address()})).get(batch);
  REQUIRE(answers.size() == batch.size());
  CHECK(std::ranges::equal(answers, batch,
                           [](const auto& got, const Get& asked) { return got && got->context == asked.key.name; }));
}

TEST_CASE("asynchronous calls all end, and those past the queue's length are refused") {
  FakeNode node(healthy);
  ClientOptions options = only({node.address()});
  options.threads = 2;
  options.max_queued = 10;
  std::promise<void> go;
  const std::shared_future<void> gate = go.get_future();
  std::vector<std::future<Result<Fetched>>> calls;
  {
    Client client(options);
    for (int i = 0; i < 20; ++i) {
      calls.push_back(client.async([&](Deadline deadline) {
        gate.wait();
        return client.get({key("k")}, deadline);
      }));
    }
    go.set_value();
  }
  CHECK(calls.front().get()->context == "k");
  CHECK(calls[9].get().ok());
  CHECK(calls.back().get().error().code == ErrorCode::overload);
}

TEST_CASE("the client learns the members, sends each key to an owner, and follows a change") {
  FakeNode first(healthy);  // Neither gives a map, so the client must go on asking the node that it was given.
  FakeNode second(healthy);
  std::atomic<unsigned> owner = 0;
  const auto with_map = [&](const riak::Frame& frame) -> std::optional<std::string> {
    if (frame.code != Code::cluster_map_req) return healthy(frame);
    riak::ClusterMapResp map;
    for (FakeNode* node : {&first, &second}) {
      auto& member = *map.add_members();
      member.set_pb_address(node->address());
      member.set_up(true);
    }
    for (Arc arc = 0; arc < kArcCount; ++arc) map.add_owners(arc == arc_of(key("k")) ? owner.load() : 1 - owner);
    return reply_of(Code::cluster_map_resp, &map);
  };
  FakeNode seed(with_map);
  Client client({.nodes = {seed.address()}, .refresh_interval = 1ms, .attempt_timeout = 60s});
  const auto ten_in_a_row_reach = [&](FakeNode& node) {
    const std::size_t before = node.received(Code::get_req);
    for (int i = 0; i < 10; ++i) REQUIRE(client.get({key("k")}).ok());
    return node.received(Code::get_req) == before + 10;
  };
  for (FakeNode* node : {&first, &second}) {
    owner = node == &first ? 0 : 1;
    const Instant give_up = from_now(60s);
    while (!ten_in_a_row_reach(*node)) REQUIRE(from_now() < give_up);
  }
}

}  // namespace
}  // namespace kindred::client
