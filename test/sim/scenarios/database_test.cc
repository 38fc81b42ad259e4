#include "node/db/database.h"

#include <catch2/catch.hpp>

#include "node/db/engine.h"
#include "test/sim/scenarios/scenario.h"
#include "test/sim/world/disk_env.h"

namespace kindred::sim {
namespace {

using RowModel = std::map<std::string, std::string>;

// One database on a simulated machine, beside a map of its rows as they were after each step.
class ModelledDatabase {
 public:
  ModelledDatabase(std::uint64_t seed, SyncMode sync) : world_(seed), sync_(sync) { must(open()); }
  ~ModelledDatabase() { stop(Stop::kill); }

  Status open() {
    process_ = std::make_unique<Process>(hardware_, "n1", "n1:1", [] {});
    auto opened = Database::open(*process_, process_->loop(0), {"db", 256 * kKiB, sync_});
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
    const RowModel& rows = steps_.at(step());
    const std::string row = any_row();
    const std::optional<std::string_view> value = must(database_->get(row));
    REQUIRE(value.value_or("absent") == (rows.contains(row) ? rows.at(row) : "absent"));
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
    database_->scan<Ok>(walk, [](const Status&) {});
  }

  void check_all_rows() {
    RowModel found;
    must(database_->read_table(
        "row", [&](auto rest, auto value) { return found.emplace("row" + std::string(rest), value).second; }));
    REQUIRE((found == steps_.at(step())));
  }

  std::size_t step() { return std::stoul(std::string(must(database_->get("step")).value_or("0"))); }
  void run_for(Duration span) { world_.run_for(span); }
  Random& random() { return world_.random(); }
  Disk& disk() { return hardware_.disk; }
  void slow_down(Duration lane_delay) { hardware_.lane_delay = lane_delay; }
  Database* operator->() { return database_.get(); }

  std::size_t acknowledged = 0;
  std::size_t fsynced = 0;
  std::size_t scans = 0;

 private:
  std::string any_row() { return "row" + std::to_string(random().below(150)); }

  World world_;
  SyncMode sync_;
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

TEST_CASE("a journal that is damaged, cut short or missing does not pass for a whole one") {
  ModelledDatabase database(GENERATE(range(1, 11)), SyncMode::always);
  write_and_wait(database, 5);
  database.stop(Stop::clean);
  const std::string journal = database.disk().files_ending(".journal").back();
  Disk::Image without = database.disk().image();
  without.files.erase(journal);
  const int harm = GENERATE(0, 1, 2);
  if (harm == 0) database.disk().flip_bit(journal);
  if (harm == 1) database.disk().truncate(journal);
  if (harm == 2) database.disk().restore(without);
  const Status opened = database.open();
  CHECK((opened ? database->lost_writes() : opened.error().code == ErrorCode::damaged));
}

TEST_CASE("a loss of writes is reported at every start until its owner has dealt with it") {
  ModelledDatabase database(GENERATE(range(1, 4)), SyncMode::always);
  write_and_wait(database, 5);
  database.stop(Stop::clean);
  database.disk().truncate(database.disk().files_ending(".journal").back());
  for (const Duration life : {0s, 0s, 10s, 0s}) {
    must(database.open());
    REQUIRE(database->lost_writes());
    database.run_for(life);
    database.stop(Stop::kill);
  }
}

TEST_CASE("a record that a power cut left half written ends the journal, and is reported as a loss") {
  ModelledDatabase database(1, SyncMode::interval);
  write_and_wait(database, 5);
  database.stop(Stop::kill);
  Disk::Image image = database.disk().image();
  std::string& journal = image.files.at(database.disk().files_ending(".journal").back()).bytes;
  std::fill(journal.end() - 5, journal.end(), '\0');
  database.disk().restore(image);
  for (int starts = 0; starts < 2; ++starts) {
    must(database.open());
    CHECK(database->lost_writes());
    CHECK(database.step() == 4);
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

// After a failed fsync, Linux shows bytes in a file that the disk may never get.
TEST_CASE("after a failure, a database takes no write until it needs none of its old journal") {
  ModelledDatabase database(1, SyncMode::always);
  write_and_wait(database, 5);
  const std::string doubtful = database.disk().files_ending(".journal").back();
  database.disk().fail_change(1);
  write_and_wait(database, 1);
  REQUIRE_FALSE(database->has_room());
  for (int waits = 0; waits < 30'000 && !database->has_room(); ++waits) database.run_for(100us);
  CHECK(database->has_room());
  CHECK_FALSE(database.disk().image().files.contains(doubtful));
}

TEST_CASE("LevelDB is not said to have a journal's rows if any fsync of them failed") {
  World world(1);
  Disk disk(world.scheduler());
  DiskEnv files(disk);
  std::unique_ptr<Engine> engine = must(Engine::open(files, "db", 1, true));
  RowTable table;
  table.set("large enough to end LevelDB's log", std::string(100'000, 'x'));
  must(engine->write(table.rows().begin(), table.rows().end()));
  disk.fail_change(GENERATE(range(0, 4)));
  CHECK_FALSE(engine->set_first_journal(2));
}

TEST_CASE("a database that is left alone empties its journal and wins back what was overwritten") {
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
  CHECK(database.disk().files_ending(".journal").size() == 1);
  CHECK(database.disk().used_bytes() < 1'300'000);
}

}  // namespace
}  // namespace kindred::sim
