#include "node/db/database.h"

#include <catch2/catch.hpp>

#include "node/db/engine.h"
#include "test/sim/scenarios/scenario.h"
#include "test/sim/world/disk_env.h"

namespace kindred::sim {
namespace {

using RowModel = std::map<std::string, std::string>;

RowClass cached_but_step(char table) { return table == 's' ? RowClass::resident : RowClass::cached; }
RowClass all_resident(char /*table*/) { return RowClass::resident; }

// One database on a simulated machine, beside a map of its rows as they were after each step.
class ModelledDatabase {
 public:
  ModelledDatabase(std::uint64_t seed, SyncMode sync, Classify classify = cached_but_step)
      : world_(seed), sync_(sync), classify_(classify) {
    must(open());
  }
  ~ModelledDatabase() { stop(Stop::kill); }

  Status open() {
    process_ = std::make_unique<Process>(hardware_, "n1", "n1:1", 1, [] {});
    auto opened = Database::open(*process_, process_->loop(0),
                                 {.path = "db", .memory_bytes = 256 * kKiB, .sync = sync_, .classify = classify_});
    if (!opened) return opened.error();
    database_ = *opened;
    return Ok{};
  }

  void stop(Stop how) {
    if (how != Stop::clean) disk().halt_now();
    process_->stop();
    database_.reset();
    disk().mend();
    disk().lose_unflushed();
    if (how == Stop::power_cut) disk().lose_unsynced();
  }

  void change_some_rows() {
    if (!database_->has_room()) return;
    RowModel rows = steps_.at(step());
    for (std::uint64_t count = random().between(1, 8); count > 0; --count) {
      const std::string row = any_row();
      if (random().percent(30)) {
        rows.erase(row);
        database_->erase(row);
      } else {
        database_->put(row, rows[row] = std::to_string(random().next()) + std::string(random().below(900), 'x'));
      }
    }
    const std::size_t number = steps_.size();
    steps_.push_back(std::move(rows));
    database_->put("step", std::to_string(number));
    const Durability durability = random().percent(10) ? Durability::fsynced : Durability::configured;
    database_->when_durable(durability, [this, number, durability](const Status& status) {
      if (!status) return;
      acknowledged = std::max(acknowledged, number);
      if (durability == Durability::fsynced || sync_ == SyncMode::always) fsynced = std::max(fsynced, number);
    });
  }

  void check_one_row() {
    const auto attempt = [this, row = any_row()] {
      const Result<std::optional<std::string_view>> value = database_->get(row);
      if (!value) return value.error().code != ErrorCode::cold;
      const RowModel& rows = steps_.at(step());
      REQUIRE(value->value_or("absent") == (rows.contains(row) ? rows.at(row) : "absent"));
      ++lookups;
      return true;
    };
    database_->lookups().run(attempt, [](const Status&) {});
  }

  // A cursor that wanders both ways must see the rows of one step, and none older than was acknowledged.
  void start_scan() {
    const auto walk = [this, oldest = acknowledged](Cursor& cursor) -> Status {
      cursor.seek("step");
      const std::size_t seen = cursor.valid() ? std::stoul(std::string(cursor.value())) : 0;
      REQUIRE(seen >= oldest);
      const RowModel& rows = steps_.at(seen);
      const std::string start = any_row();
      cursor.seek(start);
      auto expected = rows.lower_bound(start);
      for (int moves = 0; moves < 60 && expected != rows.end(); ++moves) {
        REQUIRE((cursor.valid() && cursor.row() == expected->first && cursor.value() == expected->second));
        const bool back = expected != rows.begin() && random().percent(45);
        back ? cursor.previous() : cursor.next();
        back ? --expected : ++expected;
      }
      ++scans;
      return Ok{};
    };
    database_->scan(walk, [](const Status&) {});
  }

  void check_all_rows() {
    RowModel found;
    Cursor cursor = must(database_->cursors())();
    for (cursor.seek("row"); cursor.within("row"); cursor.next()) found.emplace(cursor.row(), cursor.value());
    REQUIRE((found == steps_.at(step())));
  }

  std::size_t step() { return std::stoul(std::string(must(database_->get("step")).value_or("0"))); }
  void run_for(Duration span) { world_.run_for(span); }
  // The file that holds the last commit.
  std::string last_log_file() {
    std::vector<std::string> names = disk().files_holding("\x04step");
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".wal"); });
    return names.back();
  }

  Random& random() { return world_.random(); }
  Disk& disk() { return hardware_.disk; }
  void slow_down(Duration lane_delay) { hardware_.lane_delay = lane_delay; }
  Database* operator->() { return database_.get(); }

  std::size_t acknowledged = 0;
  std::size_t fsynced = 0;
  std::size_t scans = 0;
  std::size_t lookups = 0;

 private:
  std::string any_row() { return "row" + std::to_string(random().below(150)); }

  World world_;
  SyncMode sync_;
  Classify classify_;
  Hardware hardware_{world_.scheduler(), world_.network(), Disk(world_.scheduler())};
  std::vector<RowModel> steps_{1};
  std::unique_ptr<Process> process_;
  std::shared_ptr<Database> database_;
};

void write_and_wait(ModelledDatabase& database, int steps) {
  for (int n = 0; n < steps; ++n) {
    database.change_some_rows();
    database.run_for(5ms);
  }
}

TEST_CASE("a database holds the rows of one whole step through flushes, crashes and power cuts") {
  ModelledDatabase database(GENERATE(range(1, 7)), GENERATE(SyncMode::always, SyncMode::interval));
  Random& random = database.random();
  database.disk().set_miss_percent(50);
  for (int life = 0; life < 12; ++life) {
    bool halted = false;
    if (random.percent(60)) database.disk().halt(random.below(300), [&halted] { halted = true; });
    for (std::uint64_t steps = random.below(150); steps > 0 && !halted; --steps) {
      database.change_some_rows();
      database.check_one_row();
      if (random.percent(30)) database.start_scan();
      if (random.percent(70)) database.run_for(random.between(0ms, 3ms));
    }
    const Stop how = random.percent(50) ? Stop::kill : Stop::power_cut;
    database.stop(how);
    must(database.open());
    REQUIRE_FALSE(database->lost_writes());
    REQUIRE(database.step() >= (how == Stop::kill ? database.acknowledged : database.fsynced));
    database.acknowledged = database.fsynced = database.step();
    database.check_all_rows();
  }
  CHECK(database.scans > 20);
  CHECK(database.lookups > 100);
  CHECK_FALSE(database.disk().files_ending(".ldb").empty());
}

TEST_CASE("a database loses nothing that it acknowledged when any one write to its disk fails") {
  ModelledDatabase database(GENERATE(range(1, 4)), GENERATE(SyncMode::always, SyncMode::interval));
  for (int failures = 0; failures < 20; ++failures) {
    database.disk().fail_change(database.random().below(100));
    write_and_wait(database, 50);
    database.disk().mend();
    database.run_for(2500ms);
    REQUIRE(database->has_room());
    REQUIRE(database.step() >= database.acknowledged);
    database.check_all_rows();
  }
}

TEST_CASE("a flipped bit in any file costs a database of resident rows nothing") {
  ModelledDatabase database(GENERATE(range(1, 41)), SyncMode::always, all_resident);
  write_and_wait(database, 20);
  if (database.random().percent(50)) database.run_for(10s);
  write_and_wait(database, 3);
  database.stop(Stop::kill);
  const auto suffix = database.random().pick(std::array{".wal", ".wal", ""});
  database.disk().flip_bit(database.random().pick(database.disk().files_ending(suffix)));
  must(database.open());
  CHECK_FALSE(database->lost_writes());
  CHECK(database.step() == database.acknowledged);
  database.check_all_rows();
}

void cut_last_commits(ModelledDatabase& database) {
  Disk::Image image = database.disk().image();
  std::string& bytes = image.files.at(database.last_log_file()).bytes;
  bytes.resize(bytes.find("\x04step"));
  database.disk().restore(image);
}

TEST_CASE("a log that is cut short or missing is reported at every start until its owner has dealt with it") {
  ModelledDatabase database(GENERATE(range(1, 4)), SyncMode::always, all_resident);
  write_and_wait(database, 5);
  database.stop(Stop::clean);
  if (GENERATE(true, false)) {
    cut_last_commits(database);
  } else {
    Disk::Image without = database.disk().image();
    without.files.erase(database.last_log_file());
    database.disk().restore(without);
  }
  for (const Duration life : {0s, 0s, 10s, 0s}) {
    must(database.open());
    REQUIRE(database->lost_writes());
    database.run_for(life);
    database.stop(Stop::kill);
  }
}

TEST_CASE("a commit that a power cut left half written ends the log, and is no loss") {
  ModelledDatabase database(1, SyncMode::interval);
  write_and_wait(database, 1);
  database.stop(Stop::kill);
  cut_last_commits(database);
  for (int starts = 0; starts < 2; ++starts) {
    must(database.open());
    CHECK_FALSE(database->lost_writes());
    CHECK(database->rebuilds() == 0);
    CHECK(database.step() == 0);
    database.stop(Stop::kill);
  }
}

TEST_CASE("a database does not outgrow its memory while it waits for a slow fsync") {
  ModelledDatabase database(1, SyncMode::interval);
  database.slow_down(10s);
  int taken = 0;
  for (; taken < 500 && database->has_room(); ++taken) {
    database->put("noise" + std::to_string(taken), std::string(1000, 'x'));
    database.run_for(10us);
  }
  CHECK(taken < 100);
}

TEST_CASE("a disk that has paused is given fewer commits") {
  const auto changes_to_disk_after = [](Duration pause) {
    ModelledDatabase database(1, SyncMode::always);
    const auto write = [&database](int count) {
      for (int n = 0; n < count; ++n) {
        database->put("row", "value");
        database->when_durable(Durability::configured, [](const Status&) {});
      }
    };
    database.slow_down(pause);
    write(100);
    database.run_for(2 * pause);
    database.slow_down(100us);
    const std::uint64_t before = database.disk().changes_made();
    for (int step = 0; step < 200; ++step) {
      write(2);
      database.run_for(200us);
    }
    return database.disk().changes_made() - before;
  };
  CHECK(changes_to_disk_after(200ms) * 4 < changes_to_disk_after(100us));
}

// After a failed fsync, Linux shows bytes in a file that the disk may never get.
TEST_CASE("what a database acknowledges after a failed fsync survives a power cut") {
  ModelledDatabase database(GENERATE(range(1, 6)), SyncMode::always);
  write_and_wait(database, 5);
  database.run_for(1500ms);
  database.disk().fail_change(1);
  write_and_wait(database, 1);
  REQUIRE_FALSE(database->has_room());
  for (int waits = 0; waits < 30'000 && !database->has_room(); ++waits) database.run_for(100us);
  write_and_wait(database, 1);
  database.stop(Stop::power_cut);
  must(database.open());
  CHECK(database.step() >= database.acknowledged);
  CHECK(database->rebuilds() == 0);
  database.check_all_rows();
}

TEST_CASE("LevelDB is not said to have rows if any write of them failed") {
  World world(1);
  Disk disk(world.scheduler());
  DiskEnv files(disk);
  std::unique_ptr<Engine> engine = must(Engine::open(files, "db", 1, true));
  RowTable table;
  table.set("row", std::string(100'000, 'x'));
  must(engine->write(table, table.order()));
  disk.fail_change(GENERATE(range(0, 4)));
  CHECK_FALSE(engine->set_replay_point(1, {}));
}

TEST_CASE("an idle database is flushed at once, and then not until the cleaner has finished") {
  ModelledDatabase database(1, SyncMode::always);
  for (int step = 0; step < 100; ++step) {
    database->log()->space().change(database->log()->append("live", "").file).live += 4;
    write_and_wait(database, 1);
  }
  std::shared_ptr<LogKeeper::Victim> victim = database->log_keeper()->choose_victim(0);
  REQUIRE(victim);
  const auto flushes_in = [&database](int seconds) {
    int flushes = 0;
    for (; seconds > 0; --seconds) {
      const std::vector<std::string> before = database.disk().files_ending(".ldb");
      database->repoint("moved", std::to_string(seconds));
      database.run_for(1s);
      flushes += database.disk().files_ending(".ldb") != before ? 1 : 0;
    }
    return flushes;
  };
  CHECK(flushes_in(5) >= 1);
  CHECK(flushes_in(10) == 0);
  victim.reset();
  CHECK(flushes_in(2) >= 1);
}

TEST_CASE("log files are filled with zeros ahead of time only while each fsync has little to write") {
  const SyncMode sync = GENERATE(SyncMode::always, SyncMode::interval);
  ModelledDatabase database(1, sync);
  write_and_wait(database, 500);
  const auto is_only_allocated = [&database](const std::string& name) {
    return database.disk().bytes_of(name).find_first_not_of('\0') == std::string::npos;
  };
  int allocated = 0;
  for (int step = 0; step < 300; ++step) {
    database->log()->append(std::string(3000, 'x'), "");
    write_and_wait(database, 1);
    if (step > 250) allocated += std::ranges::any_of(database.disk().files_ending(".wal"), is_only_allocated) ? 1 : 0;
  }
  CHECK((allocated > 0) == (sync == SyncMode::always));
}

TEST_CASE("a database that is left alone empties its log and wins back what was overwritten") {
  ModelledDatabase database(1, SyncMode::interval);
  for (int round = 0; round < 30; ++round) {
    for (int row = 0; row < 200; ++row) {
      std::string noise(1000, '\0');
      for (char& byte : noise) byte = static_cast<char>(database.random().next());
      database->put("noise" + std::to_string(database.random().below(1000)), std::move(noise));
      database->note_replaced(1000);
      database.run_for(1ms);
    }
  }
  database.run_for(60s);
  CHECK(database.disk().files_ending(".wal").size() <= 2);
  CHECK(database.disk().used_bytes() < 1'300'000);
}

}  // namespace
}  // namespace kindred::sim
