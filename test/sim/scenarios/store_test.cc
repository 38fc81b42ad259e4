// The log, its index and its cleaner.
#include "node/store/store.h"

#include <catch2/catch.hpp>

#include "node/db/database.h"
#include "node/db/log_folder.h"
#include "node/scan/scanner.h"
#include "node/shard.h"
#include "test/sim/scenarios/scenario.h"
#include "test/sim/world/disk_env.h"

namespace kindred::sim {
namespace {

std::string logged_value(const std::string& start) { return start + std::string(1000, '.'); }

NodeOptions small_and_unscrubbed() {
  NodeOptions options = quick_options();
  options.memory_bytes = kMiB;
  options.scrub_bytes_per_second = 0;
  return options;
}

void overwrite_all(Scenario& s, const std::vector<ObjectKey>& keys, int round) {
  for (const ObjectKey& key : keys) {
    s.put(s.cluster[0], key, logged_value(key.name + "/" + std::to_string(round)), s.get(s.cluster[0], key).clock);
  }
}

void destroy_index(Machine& machine) {
  Disk::Image image = machine.disk().image();
  std::erase_if(image.files, [](const auto& file) {
    return file.first.find("shard-") != std::string::npos && file.first.ends_with(".ldb");
  });
  machine.disk().restore(image);
}

TEST_CASE("a listing, a comparison and an overwrite read no value") {
  Scenario s({.options = small_and_unscrubbed()});
  const VectorClock context = s.put(s.cluster[0], kKey, logged_value("unreadable"), {}, kToEveryOwner).clock;
  for (Machine* machine : s.cluster.machines()) REQUIRE(machine->disk().flip_bit_in("unreadable") == 1);

  const Request<ScanPage> listing = [](Node&, Shard& shard, Callback<ScanPage> done) {
    shard.scanner().scan({.bucket = kKey.bucket}, std::move(done));
  };
  CHECK(must(s.await(s.cluster[0], listing)).rows.size() == 1);
  s.run_for(3 * quick_options().repair_interval);
  s.put(s.cluster[0], kKey, "new", context, kToEveryOwner);
  CHECK(s.total(&ShardCounters::values_found_damaged) == 0);
  CHECK(values(s.get(s.cluster[1], kKey, kFromEveryOwner)) == Values{"new"});
}

TEST_CASE("the cleaner keeps the log within bounds of its live values") {
  Scenario s({.founders = 1, .most_shards = 1, .options = small_and_unscrubbed()});
  const std::vector<ObjectKey> keys = some_keys(300);
  overwrite_all(s, keys, 0);
  for (int round = 1; round <= 12; ++round) {
    std::vector<ObjectKey> some;
    std::ranges::copy_if(keys, std::back_inserter(some), [&s](const auto&) { return s.random().percent(30); });
    overwrite_all(s, some, round);
  }
  s.run_for(30s);
  CHECK(s.total(&ShardCounters::cleaner_moved_bytes) > 0);
  std::size_t log_bytes = 0;
  for (const char* suffix : {".wal", ".vlog", ".spare"}) {
    for (const std::string& name : s.cluster[0].disk().files_ending(suffix)) {
      if (name.find("shard-") != std::string::npos) log_bytes += s.cluster[0].disk().bytes_of(name).size();
    }
  }
  CHECK(log_bytes < 2 * keys.size() * 1000);
  for (const ObjectKey& key : keys) CHECK(values(s.get(s.cluster[0], key)).at(0).starts_with(key.name + "/"));
}

TEST_CASE("once writes have paused, the cleaner takes its time for as long as keys are read or listed") {
  const auto time_beside = [](const std::function<void(Scenario&)>& reader) {
    Scenario s({.founders = 1, .most_shards = 1, .options = small_and_unscrubbed()});
    const std::vector<ObjectKey> keys = some_keys(1000);
    overwrite_all(s, keys, 0);
    std::vector<ObjectKey> some;
    for (std::size_t index = 0; index < keys.size(); index += 8) some.push_back(keys[index]);
    overwrite_all(s, some, 1);
    REQUIRE(s.total(&ShardCounters::cleaner_moved_bytes) == 0);
    const LogKeeper& keeper = *s.cluster[0].node().shard(0).store()->database().log_keeper();
    Duration took{};
    for (int step = 0; step < 10'000; ++step) {
      if (step % 200 == 0) reader(s);
      s.run_for(1ms);
      if (keeper.is_cleaning()) took += 1ms;
    }
    return took;
  };
  const Request<ScanPage> listing = [](Node&, Shard& shard, Callback<ScanPage> done) {
    shard.scanner().scan({.bucket = kKey.bucket, .limit = 1}, std::move(done));
  };
  const Duration undisturbed = time_beside([](Scenario&) {});
  CHECK(time_beside([](Scenario& s) { s.get(s.cluster[0], kKey); }) > 2 * undisturbed);
  CHECK(time_beside([&](Scenario& s) { must(s.await(s.cluster[0], listing)); }) > 2 * undisturbed);
}

TEST_CASE("an index that is rebuilt from the log has every key, and none whose tombstone was removed") {
  Scenario s({.founders = 1, .most_shards = 1, .options = small_and_unscrubbed()});
  Machine& node = s.cluster[0];
  const std::vector<ObjectKey> keys = some_keys(200);
  overwrite_all(s, keys, 0);
  s.run_for(30s);
  // So few that the files which hold their values are not worth cleaning.
  for (std::size_t index = 0; index < keys.size(); index += 50) s.erase(node, keys[index]);
  s.drain();
  for (int round = 0; round < 300; ++round) overwrite_all(s, {{kKey.bucket, "busy"}}, round);
  s.run_for(30s);
  REQUIRE_FALSE(node.disk().files_holding(keys[50].name + "/0").empty());

  s.take_down({&node});
  destroy_index(node);
  s.bring_up({&node});
  CHECK(node.node().shard(0).store()->figures().index_rebuilds == 1);
  CHECK(s.total(&ShardCounters::stores_set_aside) == 0);
  for (std::size_t index = 0; index < keys.size(); ++index) {
    CHECK(values(s.get(node, keys[index])) ==
          (index % 50 == 0 ? Values{} : Values{logged_value(keys[index].name + "/0")}));
  }
}

TEST_CASE("keys that were owed to a member reach it although the index was rebuilt") {
  Scenario s({.most_shards = 1, .options = without_repair(small_and_unscrubbed())});
  s.take_down({&s.cluster[1], &s.cluster[2]});
  s.put(s.cluster[0], kKey, "owed");
  s.run_for(10s);
  s.take_down({&s.cluster[0]});
  destroy_index(s.cluster[0]);
  s.bring_up(s.cluster.machines());
  s.run_for(5s);
  CHECK(values(copy_on(s.cluster[2], kKey)) == Values{"owed"});
}

void cut_records_log(Machine& machine) {
  Disk::Image image = machine.disk().image();
  for (auto& [name, file] : image.files) {
    if (name.find("node.") != std::string::npos && name.ends_with(".wal")) file.bytes.clear();
  }
  machine.disk().restore(image);
}

TEST_CASE("members whose records have all lost their end keep their cluster, and agree only with everyone up") {
  Scenario s;
  s.fill({kKey});
  s.move_rows_to_tables();
  s.take_down(s.cluster.machines());
  for (Machine* machine : s.cluster.machines()) cut_records_log(*machine);
  s.bring_up(s.cluster.machines());
  CHECK(values(s.get(s.cluster[0], kKey)) == Values{kKey.name});

  s.add_joiner();
  s.take_down({&s.cluster[2]});
  CHECK_FALSE(s.await(s.cluster[0], committing()).ok());
  s.bring_up({&s.cluster[2]});
  s.commit(s.cluster[0]);
  s.rest();
  CHECK(s.cluster.config().members.size() == 4);
}

TEST_CASE("the records of a log file do not pass for new ones when the file is reused") {
  World world(1);
  Disk disk(world.scheduler());
  DiskEnv files(disk);
  files.CreateDir("db");
  const LogFolder folder(files, "db", 1);
  const std::shared_ptr<LogFile> first = must(folder.create(1, LogFile::Kind::commits, 4096));
  std::string bytes;
  const std::size_t start = LogFile::begin_record(bytes, RecordKind::entry);
  first->finish_record(bytes.append("old"), start, 0);
  must(first->file().write(0, bytes));
  REQUIRE(RecordScanner(*first, 0, 4096).next());

  must(folder.make_spare(first->name()));
  CHECK_FALSE(RecordScanner(*must(folder.reuse_spare(1, 2)), 0, 4096).next());
}

}  // namespace
}  // namespace kindred::sim
