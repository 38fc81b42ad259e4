#include "node/storage/database.h"

#include <utility>

namespace kindred {
namespace {

// Below this many erased rows, a slow range has another cause than deletion markers.
constexpr std::uint64_t kErasedBeforeCompaction = 1000;

}  // namespace

Result<std::shared_ptr<Database>> Database::open(Host& host, Loop& loop, DatabaseOptions options) {
  Result<std::unique_ptr<Engine>> engine = Engine::open(host.files(), options.path, options.memory_bytes);
  if (!engine) return engine.error();
  return over(std::move(*engine), host, loop, std::move(options));
}

std::shared_ptr<Database> Database::over(std::unique_ptr<Engine> engine, Host& host, Loop& loop,
                                         DatabaseOptions options) {
  auto database = std::make_shared<Database>(host, loop, std::move(options), std::move(engine));
  database->tend();
  return database;
}

Database::Database(Host& host, Loop& loop, DatabaseOptions options, std::unique_ptr<Engine> engine)
    : host_(host),
      loop_(loop),
      options_(std::move(options)),
      engine_(std::move(engine)),
      lost_writes_(engine_->lost_writes()),
      free_bytes_(host.free_disk_bytes()) {}

Database::~Database() {
  // With a commit whose end was never seen, the log may not be fit to append to.
  if (changed_since_checkpoint_ && !failure_ && !committing_) static_cast<void>(engine_->checkpoint());
}

Result<std::optional<std::string>> Database::get(const std::string& row) {
  if (const auto found = open_.changes.find(row); found != open_.changes.end()) return found->second;
  if (committing_) {
    if (const auto found = committing_->changes.find(row); found != committing_->changes.end()) return found->second;
  }
  if (!engine_) return *failure_;
  Result<std::optional<std::string>> value = engine_->get(row);
  if (!value) notice(value.error());
  return value;
}

Status Database::has_room() const {
  if (free_bytes_ < options_.disk_reserve_bytes || (failure_ && failure_->code == ErrorCode::disk_full)) {
    return Error{ErrorCode::disk_full, "the disk that holds " + options_.path + " is full; free some space"};
  }
  if (failure_) return *failure_;
  if (open_.bytes > options_.memory_bytes / 16) return Error{ErrorCode::overload, "overload"};
  return Ok{};
}

void Database::change(std::string row, std::optional<std::string> value) {
  if (failure_) return;
  open_.bytes += row.size() + (value ? value->size() : 0);
  if (!value) ++erased_;
  open_.changes.insert_or_assign(std::move(row), std::move(value));
  schedule_commit();
}

void Database::when_durable(Durability durability, Callback<Ok> done) {
  if (failure_) return done(has_room());
  const bool fsync = durability == Durability::fsynced;
  if (open_.changes.empty()) {
    if (committing_ && (committing_->fsync || !fsync)) return committing_->waiting.push_back(std::move(done));
    if (!committing_ && !(fsync && unsynced_)) return done(Ok{});
  }
  open_.fsync |= fsync;
  open_.waiting.push_back(std::move(done));
  schedule_commit();
}

void Database::schedule_commit() {
  if (committing_ || std::exchange(commit_posted_, true)) return;
  loop_.post([self = shared_from_this()] {
    self->commit_posted_ = false;
    self->commit();
  });
}

void Database::commit() {
  if (committing_ || failure_ || (open_.changes.empty() && open_.waiting.empty() && !checkpoint_due_)) return;
  const bool checkpoint = std::exchange(checkpoint_due_, false);
  committing_ = std::exchange(open_, {});
  committing_->fsync |= checkpoint || options_.sync == SyncMode::always;
  changed_since_checkpoint_ = !checkpoint;
  auto status = std::make_shared<Status>(Ok{});
  borrow(
      Lane::commit,
      [this, status, checkpoint] {
        *status = engine_->commit(committing_->changes, committing_->fsync && !checkpoint);
        if (*status && checkpoint) *status = engine_->checkpoint();
      },
      [this, status] { finish_commit(*status); });
}

void Database::finish_commit(const Status& status) {
  Batch batch = *std::exchange(committing_, std::nullopt);
  unsynced_ = !batch.fsync;
  if (status) {
    commit();
  } else {
    host_.log().error("cannot write to {}: {}", options_.path, status.error().message);
    failure_ = status.error();
    for (Callback<Ok>& done : std::exchange(open_, {}).waiting) batch.waiting.push_back(std::move(done));
    if (on_rewound_) on_rewound_();
    notice(status.error());
  }
  const Status outcome = status ? status : has_room();
  for (const Callback<Ok>& done : batch.waiting) done(outcome);
}

void Database::scan_rows(std::function<Status(Cursor&)> walk, Callback<Ok> done) {
  struct Outcome {
    Status status = Ok{};
    std::optional<RowRange> littered;
  };
  // If the commit fails, what is on disk can still be read.
  when_durable(Durability::configured, [this, walk = std::move(walk), done = std::move(done)](const Status&) {
    if (!engine_) return done(*failure_);
    auto outcome = std::make_shared<Outcome>();
    const auto work = [this, walk, outcome] {
      Cursor cursor = engine_->cursor();
      const Status walked = walk(cursor);
      *outcome = {cursor.status() ? walked : cursor.status(), cursor.littered()};
    };
    borrow(Lane::scan, work, [this, outcome, done] {
      if (!outcome->status) notice(outcome->status.error());
      if (outcome->littered) compact(*outcome->littered);
      done(outcome->status);
    });
  });
}

Status Database::read_table(std::string_view prefix,
                            const std::function<bool(std::string_view, std::string_view)>& visit) {
  if (!engine_) return *failure_;
  Cursor cursor = engine_->cursor();
  for (cursor.seek(prefix); cursor.within(prefix); cursor.next()) {
    if (!visit(cursor.row().substr(prefix.size()), cursor.value())) {
      return Error{ErrorCode::damaged, "malformed row in " + options_.path};
    }
  }
  return cursor.status();
}

// Compacting by hand is costly, so it gets at most a fifth of the time.
void Database::compact(RowRange range) {
  const Instant start = loop_.now();
  if (erased_ < kErasedBeforeCompaction || start < next_compaction_ || !has_room()) return;
  next_compaction_ = Instant::max();
  borrow(
      Lane::compaction, [this, range = std::move(range)] { engine_->compact(range); },
      [this, start] {
        next_compaction_ = loop_.now() + std::max<Duration>((loop_.now() - start) * 4, std::chrono::seconds(1));
      });
}

void Database::borrow(Lane lane, Task work, Task done) {
  ++borrowers_;
  loop_.offload(lane, std::move(work), [self = shared_from_this(), done = std::move(done)] {
    --self->borrowers_;
    done();
  });
}

void Database::tend() {
  loop_.after(options_.sync_interval, [weak = weak_from_this()] {
    const std::shared_ptr<Database> self = weak.lock();
    if (!self) return;
    self->free_bytes_ = self->host_.free_disk_bytes();
    self->checkpoint_due_ = self->changed_since_checkpoint_;
    self->failure_ ? self->reopen() : self->commit();
    self->tend();
  });
}

// After a failed write LevelDB's log may end in half a record, which would hide every later one. Opening it again
// starts a new log, but needs room for the old one's rows, and until that works nothing can be read.
void Database::reopen() {
  if (borrowers_ > 0 || free_bytes_ < std::max(options_.disk_reserve_bytes, options_.memory_bytes / 16)) return;
  engine_.reset();
  Result<std::unique_ptr<Engine>> engine = Engine::open(host_.files(), options_.path, options_.memory_bytes);
  if (!engine) {
    failure_ = engine.error();
    return notice(engine.error());
  }
  host_.log().info("{} takes writes again", options_.path);
  engine_ = std::move(*engine);
  failure_.reset();
  if (on_rewound_) on_rewound_();
}

void Database::notice(const Error& error) {
  if (error.code == ErrorCode::damaged && on_damage_) on_damage_(error);
}

}  // namespace kindred
