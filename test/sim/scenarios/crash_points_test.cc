// Crashes a lone node at each change that some work makes to its disk. It has no peer to hide a mistake.
#include <catch2/catch.hpp>

#include "node/db/database.h"
#include "node/shard.h"
#include "node/store/store.h"
#include "test/sim/scenarios/scenario.h"
#include "test/sim/world/disk_env.h"

namespace kindred::sim {
namespace {

constexpr Duration kTimeToFill = 10s;
constexpr Duration kTimeToWork = 8s;

class LoneNode {
 public:
  LoneNode() : s_({.founders = 1, .most_shards = 1, .options = small_options()}), node_(s_.cluster[0]) {}

  // Stopped, with this on its disk. Every such node does the same until it crashes, since each has the same seed.
  explicit LoneNode(const Disk::Image& image) : LoneNode() {
    node_.stop(Stop::kill);
    s_.run_for(kTimeToFill);
    disk().restore(image);
  }

  // Leaves log files that are partly live, and gives what each key must hold.
  std::map<ObjectKey, Values> fill() {
    std::map<ObjectKey, Values> expected;
    const std::vector<ObjectKey> keys = some_keys(24);
    for (std::size_t round = 0; round < 3; ++round) {
      for (std::size_t n = 0; n < keys.size(); ++n) {
        if (n % 3 < round) continue;
        const std::string value = fmt::format("{:.<{}}", fmt::format("{} in round {}", n, round), n % 4 == 0 ? 0 : 700);
        expected[keys[n]] = values(s_.put(node_, keys[n], value, s_.get(node_, keys[n]).clock));
      }
    }
    for (std::size_t n = 0; n < keys.size(); n += 5) {
      s_.erase(node_, keys[n]);
      expected[keys[n]] = {};
    }
    REQUIRE(s_.scheduler().now() < kTimeToFill);
    node_.stop(Stop::kill);
    return expected;
  }

  // Starts it, and stops it at that change. False if it had done all its work by then.
  bool crash_at(std::size_t change, Stop how) {
    bool crashed = false;
    disk().halt(change, [&crashed] { crashed = true; });
    if (node_.start()) {
      std::ignore = s_.scheduler().run_until([&crashed] { return crashed; }, kTimeToWork);
      node_.stop(how);
    } else {
      REQUIRE(crashed);
      disk().lose_unflushed();
      if (how == Stop::power_cut) disk().lose_unsynced();
    }
    return crashed;
  }

  // Starts it, and gives the number of times that it has had to rebuild its index.
  std::uint64_t check_holds(const std::map<ObjectKey, Values>& expected) {
    must(node_.start());
    s_.run_for(2s);
    for (const auto& [key, held] : expected) REQUIRE(values(s_.get(node_, key)) == held);
    REQUIRE(s_.total(&ShardCounters::stores_set_aside) == 0);
    const std::uint64_t rebuilds = node_.node().shard(0).store()->database().rebuilds();
    node_.stop(Stop::kill);
    return rebuilds;
  }

  void harm_index() {
    for (const std::string& file : disk().files_ending("/CURRENT")) {
      if (file.find("/shard-") != std::string::npos) disk().flip_bit(file);
    }
  }

  Disk& disk() { return node_.disk(); }

 private:
  static NodeOptions small_options() {
    NodeOptions options = quick_options();
    options.memory_bytes = 256 * kKiB;
    return options;
  }

  Scenario s_;
  Machine& node_;
};

struct FilledDisk {
  FilledDisk() {
    LoneNode node;
    expected = node.fill();
    image = node.disk().image();
  }

  std::map<ObjectKey, Values> expected;
  Disk::Image image;
};

TEST_CASE_METHOD(FilledDisk, "a crash at any step of the cleaner loses nothing, and is not taken for damage") {
  const Stop how = GENERATE(Stop::kill, Stop::power_cut);
  for (std::size_t change = 0;; ++change) {
    INFO("at change " << change);
    LoneNode node(image);
    if (!node.crash_at(change, how)) {
      const auto is_new = [this](const std::string& file) { return !image.files.contains(file); };
      CHECK(std::ranges::any_of(node.disk().files_ending(".vlog"), is_new));
      const Disk::Image cleaned = node.disk().image();
      CHECK(std::ranges::any_of(image.files, [&](const auto& file) {
        return file.first.ends_with(".wal") && !cleaned.files.contains(file.first);
      }));
      break;
    }
    REQUIRE(node.check_holds(expected) == 0);
    // The log alone must still say the same.
    node.harm_index();
    REQUIRE(node.check_holds(expected) == 1);
  }
}

TEST_CASE_METHOD(FilledDisk, "a crash at any step of rebuilding an index loses nothing") {
  const Stop how = GENERATE(Stop::kill, Stop::power_cut);
  {
    LoneNode node(image);
    REQUIRE_FALSE(node.crash_at(SIZE_MAX, Stop::clean));
    node.harm_index();
    image = node.disk().image();
  }
  std::set<std::uint64_t> rebuilds_after_crash;
  for (std::size_t change = 0;; ++change) {
    INFO("at change " << change);
    LoneNode node(image);
    if (!node.crash_at(change, how)) break;
    rebuilds_after_crash.insert(node.check_holds(expected));
  }
  CHECK(rebuilds_after_crash == std::set<std::uint64_t>{0, 1});
}

TEST_CASE("a run fails if a loop waits for the disk") {
  Host* host = nullptr;
  const auto note_host = [&host](Node&, Host& given) {
    host = &given;
    return nullptr;
  };
  Scenario s({.founders = 1, .extension = note_host});
  const std::unique_ptr<File> file = must(host->files().open(s.cluster[0].disk().files_ending("/CURRENT").front()));
  const auto on_loop = [&](const Task& task) {
    host->loop(0).post(task);
    s.run_for(1s);
  };
  const Task read = [&file] {
    std::array<char, 1> byte{};
    std::ignore = file->read(0, byte);
  };

  CHECK_NOTHROW(on_loop([&] { host->loop(0).offload(Lane::read, read, [] {}); }));
  CHECK_NOTHROW(on_loop([&] {
    CachedReadsOnly cached;
    read();
  }));
  CHECK_THROWS_WITH(on_loop(read), Catch::Contains("a loop of n1 waits for the disk: it reads"));
  CHECK_THROWS_WITH(on_loop([&] { std::ignore = file->sync(); }), Catch::Contains("it fsyncs"));
  CHECK_THROWS_WITH(on_loop([&] { std::ignore = host->files().open("elsewhere"); }), Catch::Contains("it opens"));
}

TEST_CASE("a run fails if a node finds damage that no fault has done") {
  Scenario s({.founders = 1});
  Machine& node = s.cluster[0];
  node.stop(Stop::clean);
  DiskEnv files(node.disk());
  leveldb::WriteStringToFile(&files, "garbage", node.disk().files_ending("/CURRENT").back());
  must(node.start());
  CHECK_THROWS_WITH(s.run_for(1s), Catch::Contains("no fault has harmed"));
}

}  // namespace
}  // namespace kindred::sim
