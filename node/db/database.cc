#include "node/db/database.h"

#include <utility>

#include "node/db/housekeeping.h"

namespace kindred {
namespace {

// Handing bytes to the operating system costs less than waking a thread to do it. So the loop does that itself, unless
// they are many, or an append has lately been slow.
constexpr std::size_t kLargestOnLoop = 512 * kKiB;
constexpr Duration kSlowAppend = std::chrono::milliseconds(20);
constexpr Duration kOffLoopAfterSlowAppend = std::chrono::seconds(1);

}  // namespace

Database::Database(Host& host, Loop& loop, DatabaseOptions options)
    : host_(host),
      loop_(loop),
      options_(std::move(options)),
      scans_(std::bind_front(&Database::offload, this), std::bind_front(&Database::finish_scan, this)),
      last_commit_(loop.now()),
      free_bytes_(host.free_disk_bytes()) {}

Result<std::shared_ptr<Database>> Database::open(Host& host, Loop& loop, DatabaseOptions options) {
  std::shared_ptr<Database> database(new Database(host, loop, std::move(options)));
  if (const Status opened = database->open_layers(); !opened) return opened.error();
  // Not at once, since a database that is given up straight away must have no work under way.
  loop.post([weak = database->weak_from_this()] {
    if (const std::shared_ptr<Database> self = weak.lock()) self->housekeeping_->flush();
  });
  database->schedule_tick();
  return database;
}

Database::~Database() {
  if (layers_ && !failure_ && !syncs_.is_synced() && layers_->journal().sync(syncs_.written())) {
    layers_->journal().checkpoint(syncs_.written());
  }
}

Status Database::open_layers() {
  Result<std::unique_ptr<Layers>> layers = Layers::open(host_.files(), options_.path, options_.memory_bytes);
  if (!layers) return layers.error();
  layers_ = std::move(*layers);
  housekeeping_ =
      std::make_unique<Housekeeping>(loop_, *layers_, options_.memory_bytes, std::bind_front(&Database::offload, this),
                                     std::bind_front(&Database::start_due_work, this));
  syncs_.reset(layers_->journal().end());
  return Ok{};
}

Result<std::optional<std::string_view>> Database::get(const std::string& row) {
  if (const RowChange* change = commits_.find(row)) return std::optional<std::string_view>(*change);
  if (!layers_) return failure_->error;
  Result<std::optional<std::string_view>> value = layers_->get(row);
  if (!value) report_if_damage(value.error());
  return value;
}

Status Database::read_table(std::string_view prefix,
                            const std::function<bool(std::string_view, std::string_view)>& visit) {
  if (!layers_) return failure_->error;
  Cursor cursor = layers_->cursors()();
  for (cursor.seek(prefix); cursor.within(prefix); cursor.next()) {
    if (!visit(cursor.row().substr(prefix.size()), cursor.value())) {
      return Error{ErrorCode::damaged, "malformed row in " + options_.path};
    }
  }
  return cursor.status();
}

void Database::scan_rows(ScanQueue::Scan scan) {
  // If the commit fails, what is on disk can still be read.
  when_durable(Durability::configured, [this, scan = std::move(scan)](const Status&) mutable {
    if (!layers_) return scan.done(failure_->error);
    scans_.add(std::move(scan));
    if (!roll_due_) scans_.start_round(*layers_);
  });
}

void Database::finish_scan(const ScanQueue::Outcome& outcome, const Callback<Ok>& done) {
  if (!outcome.status) report_if_damage(outcome.status.error());
  if (outcome.slow_range && has_room()) housekeeping_->note_slow_range(*outcome.slow_range);
  done(outcome.status);
  start_due_work(Ok{});
}

bool Database::lost_writes() {
  const Result<std::optional<std::string_view>> row = get(Journal::kLossRow);
  return !row || row->has_value();
}

std::string Database::property(const std::string& name) const {
  return layers_ ? layers_->engine().property(name) : "";
}

Status Database::has_room() const {
  if (free_bytes_ < options_.disk_reserve_bytes || (failure_ && failure_->error.code == ErrorCode::disk_full)) {
    return Error{ErrorCode::disk_full, "the disk that holds " + options_.path + " is full; free some space"};
  }
  if (failure_) return failure_->error;
  if (commits_.open().bytes > options_.memory_bytes / 16) return Error{ErrorCode::overload, "overload"};
  return Ok{};
}

void Database::change(std::string row, RowChange value) {
  if (failure_) return;
  if (!value) housekeeping_->note_erased();
  commits_.add(std::move(row), std::move(value));
  if (commits_.is_writing() || std::exchange(commit_posted_, true)) return;
  loop_.post([self = shared_from_this()] {
    self->commit_posted_ = false;
    self->commit();
  });
}

void Database::note_replaced(std::uint64_t bytes) {
  if (!failure_) housekeeping_->note_replaced(bytes);
}

Status Database::put_now(std::string row, std::string value) {
  RowChanges changes{{std::move(row), std::move(value)}};
  Status status = layers_->journal().append(changes, true);
  if (status) layers_->absorb(changes);
  syncs_.note_written(layers_->journal().end());
  return status;
}

void Database::when_durable(Durability durability, Callback<Ok> done) {
  if (failure_) return done(has_room());
  if (durability == Durability::configured || options_.sync == SyncMode::always) return commits_.wait(std::move(done));
  commits_.wait([this, done = std::move(done)](const Status& status) {
    if (!status || syncs_.is_synced()) return done(status);
    syncs_.wait(done);
    sync();
  });
}

void Database::commit() {
  if (commits_.is_writing() || failure_) return;
  if (background_failure_) {
    commits_.start_write();
    return finish_commit(*std::exchange(background_failure_, std::nullopt), false);
  }
  const bool roll = roll_due_ && !scans_.is_running();
  const bool has_changes = !commits_.open().changes.empty();
  if (!roll && (!has_changes || housekeeping_->is_behind())) return;
  const Instant start = loop_.now();
  if (has_changes) last_commit_ = start;
  const GroupCommit::Batch& batch = commits_.start_write();

  const bool fsync = options_.sync == SyncMode::always;
  if (!fsync && !roll && batch.bytes <= kLargestOnLoop && start >= off_loop_until_) {
    const Status status = layers_->journal().append(batch.changes, false);
    if (loop_.now() - start > kSlowAppend) off_loop_until_ = loop_.now() + kOffLoopAfterSlowAppend;
    return finish_commit(status, false);
  }
  auto status = std::make_shared<Status>(Ok{});
  const auto write = [this, &batch, status, fsync, roll] {
    *status = layers_->journal().append(batch.changes, fsync && !roll);
    if (*status && roll) *status = layers_->journal().roll();
  };
  offload(Lane::commit, write, [this, status, roll] { finish_commit(*status, roll); });
}

void Database::finish_commit(const Status& status, bool rolled) {
  GroupCommit::Batch batch = commits_.finish_write();
  if (status) {
    syncs_.note_written(layers_->journal().end());
    layers_->absorb(batch.changes);
  } else {
    for (Callback<Ok>& done : commits_.discard_open()) batch.waiting.push_back(std::move(done));
    fail(status.error());
  }
  if (status && rolled) {
    roll_due_ = false;
    layers_->seal();
    housekeeping_->flush();
  }
  const Status outcome = status ? status : has_room();
  for (const Callback<Ok>& done : batch.waiting) done(outcome);
  start_due_work(Ok{});
}

void Database::sync() {
  if (background_failure_) return;
  std::optional<SyncState::Round> round = syncs_.start_round();
  if (!round) return;
  auto status = std::make_shared<Status>(Ok{});
  const auto work = [this, status, through = round->through] {
    *status = layers_->journal().sync(through);
    if (*status) layers_->journal().checkpoint(through);
  };
  offload(Lane::sync, work, [this, status, round = *std::move(round)] {
    syncs_.finish_round(round, status->ok());
    roll_due_ |= *status && !failure_ && housekeeping_->wants_seal();
    start_due_work(*status);
    for (const Callback<Ok>& done : round.waiting) done(failure_ ? has_room() : *status);
  });
}

void Database::start_due_work(const Status& background) {
  if (!background && !failure_) background_failure_ = background.error();
  resume_if_flushed();
  if (!commit_posted_) commit();
  if (layers_ && !roll_due_) scans_.start_round(*layers_);
  if (!failure_ && (syncs_.is_urgent() || (housekeeping_->wants_seal() && !roll_due_))) sync();
}

void Database::offload(Lane lane, Task work, Task done) {
  ++offloaded_;
  loop_.offload(lane, std::move(work), [self = shared_from_this(), done = std::move(done)] {
    --self->offloaded_;
    done();
  });
}

void Database::schedule_tick() {
  loop_.after(options_.sync_interval, [weak = weak_from_this()] {
    if (const std::shared_ptr<Database> self = weak.lock()) self->tick();
  });
}

void Database::tick() {
  schedule_tick();
  free_bytes_ = host_.free_disk_bytes();
  if (failure_) return reopen();
  if (!syncs_.is_synced()) sync();
  if (has_room()) housekeeping_->tick(loop_.now() - last_commit_);
  start_due_work(Ok{});
}

void Database::fail(const Error& error) {
  host_.log().error("cannot write to {}: {}", options_.path, error.message);
  failure_ = Failure{error};
  background_failure_.reset();
  roll_due_ = false;
  if (on_rewound_) on_rewound_();
  report_if_damage(error);
  for (const Callback<Ok>& done : syncs_.take_waiting()) done(has_room());
}

// After a failed write the journal or LevelDB's log may end in half a record, which would hide every later one. Opening
// them again starts new files, but needs room for their rows, and until that works nothing can be read. It blocks the
// loop, so it gets at most a tenth of the time.
void Database::reopen() {
  const std::uint64_t room = std::max(options_.disk_reserve_bytes, options_.memory_bytes / 16);
  const Instant start = loop_.now();
  if (offloaded_ > 0 || start < next_reopening_) return;
  if (free_bytes_ < room + (layers_ ? layers_->unflushed_bytes() : 0)) return;
  housekeeping_.reset();
  layers_.reset();
  const Status opened = open_layers();
  next_reopening_ = start + (loop_.now() - start) * 10;
  failure_->reopened = opened.ok();
  if (!opened) {
    failure_->error = opened.error();
    return report_if_damage(opened.error());
  }
  housekeeping_->flush();
  if (on_rewound_) on_rewound_();
  resume_if_flushed();
}

// After a failed fsync, a file can show bytes that the disk will never get. So no new write may rest on the old files.
void Database::resume_if_flushed() {
  if (!failure_ || !failure_->reopened || layers_->sealed() != nullptr) return;
  host_.log().info("{} takes writes again", options_.path);
  failure_.reset();
  if (on_rewound_) on_rewound_();
}

void Database::report_if_damage(const Error& error) {
  if (error.code == ErrorCode::damaged && on_damage_) on_damage_(error);
}

}  // namespace kindred
