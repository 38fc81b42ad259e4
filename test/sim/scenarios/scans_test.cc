#include <catch2/catch.hpp>

#include "node/scan/scanner.h"
#include "node/shard.h"
#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

Request<ScanPage> scanning(const ScanRequest& request) {
  return [=](Node&, Shard& shard, Callback<ScanPage> done) { shard.scanner().scan(request, std::move(done)); };
}

std::size_t count_rows(Scenario& s, const std::string& index) {
  ScanRequest request{.bucket = kKey.bucket, .index = index, .limit = 64};
  std::size_t rows = 0;
  do {
    const ScanPage page = must(s.await(s.cluster[2], scanning(request)));
    rows += page.rows.size();
    request.after = page.next;
  } while (request.after);
  return rows;
}

TEST_CASE("deleted keys that nobody reads again are in no listing and no index") {
  Scenario s({.options = without_repair()});
  const std::vector<ObjectKey> keys = some_keys(200);
  const Draft indexed{.content = {.value = "value", .indexes = {{"colour_bin", "red"}}}};
  for (const ObjectKey& key : keys) {
    must(s.await(s.cluster[0],
                 writing({.key = key, .mutation = Put{.drafts = {indexed}}, .quorum = {.w = 3, .pw = 3}})));
  }
  REQUIRE(count_rows(s, "") == keys.size());
  REQUIRE(count_rows(s, "colour_bin") == keys.size());

  // The node that is asked has missed the deletes, and its hints are slow to come.
  s.take_down({&s.cluster[2]});
  for (const ObjectKey& key : keys) s.erase(s.cluster[0], key);
  s.cluster[0].hardware().lane_delay = s.cluster[1].hardware().lane_delay = 200ms;
  must(s.cluster[2].start());
  const std::string index = GENERATE("", "colour_bin");
  CHECK(count_rows(s, index) == 0);
  s.drain();
  CHECK(count_rows(s, index) == 0);
}

std::vector<std::string> bucket_names(Scenario& s) {
  const Request<BucketPage> listing = [](Node&, Shard& shard, Callback<BucketPage> done) {
    shard.scanner().list_buckets(kKey.bucket.type, std::nullopt, std::move(done));
  };
  return must(s.await(s.cluster[2], listing)).names;
}

TEST_CASE("buckets on whose first keys the owners agree are listed in one round trip") {
  Scenario s({.founders = GENERATE(3U, 5U), .options = without_repair()});
  std::vector<ObjectKey> keys;
  for (int n = 0; n < 600; ++n) keys.push_back({{.name = std::to_string(n / 2)}, std::to_string(n)});
  s.fill(keys);
  const std::uint64_t before = s.network().traffic().frames;
  CHECK(bucket_names(s).size() == 300);
  CHECK(s.network().traffic().frames - before < 40);
}

TEST_CASE("a bucket is listed only if it has a key whose delete no owner knows of") {
  Scenario s({.options = without_repair()});
  const ObjectKey only{{.name = "emptied"}, "a"};
  const ObjectKey first{{.name = "kept"}, "a"};
  s.fill({only, first, {first.bucket, "b"}});
  s.take_down({&s.cluster[2]});
  for (const ObjectKey& key : {only, first}) s.erase(s.cluster[0], key);
  s.cluster[0].hardware().lane_delay = s.cluster[1].hardware().lane_delay = 200ms;
  must(s.cluster[2].start());
  CHECK(bucket_names(s) == std::vector<std::string>{"kept"});
}

TEST_CASE("listings that their clients abandon stop by themselves, and hold up no other request") {
  Scenario s({.options = without_repair()});
  s.fill(some_keys(500));
  const auto bytes_in_a_second = [&] {
    const std::uint64_t before = s.network().traffic().bytes;
    s.run_for(1s);
    return s.network().traffic().bytes - before;
  };
  const std::uint64_t idle = bytes_in_a_second();

  std::size_t answered = 0;
  for (int n = 0; n < 50; ++n) {
    s.cluster[0].ask(scanning({.bucket = kKey.bucket, .limit = 20}), [&](const Result<ScanPage>&) { ++answered; });
  }
  const Duration began = s.scheduler().now();
  s.put(s.cluster[0], kKey, "meanwhile");
  CHECK(s.scheduler().now() - began < 10ms);
  s.wait_until("each has had one page", [&] { return answered == 50; });
  CHECK(bytes_in_a_second() < 2 * idle);
}

TEST_CASE("an index query does not wait behind listings") {
  Scenario s({.options = without_repair()});
  s.fill(some_keys(10));
  std::size_t listed = 0;
  for (int n = 0; n < 50; ++n) {
    s.cluster[2].ask(scanning({.bucket = kKey.bucket}), [&](const Result<ScanPage>&) { ++listed; });
  }
  must(s.await(s.cluster[2], scanning({.bucket = kKey.bucket, .index = "colour_bin", .first = "red", .last = "red"})));
  CHECK(listed < 10);
  s.wait_until("each listing has had its page", [&] { return listed == 50; });
}

}  // namespace
}  // namespace kindred::sim
