#include "node/db/database.h"

#include <utility>

#include "node/db/housekeeping.h"
#include "node/runtime/files.h"

namespace kindred {
namespace {

// Handing bytes to the operating system costs less than waking a thread to do it. So the loop does that itself, unless
// they are many, or an append has lately been slow.
constexpr std::size_t kLargestOnLoop = 512 * kKiB;
constexpr Duration kSlowAppend = std::chrono::milliseconds(20);
constexpr Duration kOffLoopAfterSlowAppend = std::chrono::seconds(1);

constexpr Duration kIdleAfter = std::chrono::seconds(2);

}  // namespace

Database::Database(Host& host, Loop& loop, DatabaseOptions options)
    : host_(host),
      loop_(loop),
      options_(std::move(options)),
      lookups_(loop, std::bind_front(&Database::offload, this), std::bind_front(&Database::note_damage, this)),
      scans_(std::bind_front(&Database::offload, this), std::bind_front(&Database::finish_scan, this)),
      last_activity_(loop.now()),
      free_bytes_(host.free_disk_bytes()) {}

Result<std::shared_ptr<Database>> Database::open(Host& host, Loop& loop, DatabaseOptions options) {
  Result<Recovered> recovered = recover(host.files(), options, loop.random());
  if (!recovered) return recovered.error();
  std::shared_ptr<Database> database(new Database(host, loop, std::move(options)));
  database->adopt(*std::move(recovered));
  database->lookups_.resume(*database->open_->layers, *database->open_->log);
  // Not at once, since a database that is given up straight away must have no work under way.
  loop.post([weak = database->weak_from_this()] {
    if (const std::shared_ptr<Database> self = weak.lock()) self->start_due_work(Ok{});
  });
  database->schedule_tick();
  return database;
}

Database::~Database() {
  if (!is_writable() || background_failure_ || syncs_.is_synced()) return;
  (void)open_->log->sync(*open_->log->files(), syncs_.synced(), syncs_.written());
}

void Database::adopt(Recovered recovered) {
  if (recovered.rebuilt_because) {
    ++rebuilds_;
    host_.log().warning("rebuilt the index of {} from its log: {}", options_.path, recovered.rebuilt_because->message);
  }
  ++openings_;
  open_ = std::move(recovered);
  const auto off_loop = std::bind_front(&Database::offload, this);
  const auto progressed = std::bind_front(&Database::start_due_work, this);
  housekeeping_ = std::make_unique<Housekeeping>(loop_, host_.files(), options_, *open_, off_loop, progressed);
  const auto commit_space = [this](Callback<Ok> done) {
    open_->log->space().save(
        [this](std::string row, RowChange use) { change(std::move(row), std::move(use), Change::upkeep); });
    when_durable(Durability::fsynced, std::move(done));
  };
  if (options_.history) {
    history_ = std::make_unique<History>(open_->log->folder(), std::move(open_->history), open_->end.file,
                                         *options_.history, off_loop);
  }
  keeper_ = std::make_unique<LogKeeper>(*open_->log, history_.get(), options_.memory_bytes, off_loop, commit_space,
                                        progressed);
  syncs_.reset(open_->end);
}

Result<std::optional<std::string_view>> Database::get(const std::string& row, Reach reach) {
  if (const RowChange* change = commits_.find(row)) return std::optional<std::string_view>(*change);
  if (class_of(row, options_.classify) != RowClass::resident) return lookups_.get(row, reach);
  if (!open_) return *closing_;
  return *open_->layers->find(row);
}

Status Database::read_table(std::string_view prefix,
                            const std::function<bool(std::string_view, std::string_view)>& visit) {
  if (!open_) return *closing_;
  const ResidentRows& rows = open_->layers->resident();
  for (auto row = rows.lower_bound(prefix); row != rows.end() && row->first.starts_with(prefix); ++row) {
    if (!visit(std::string_view(row->first).substr(prefix.size()), row->second)) {
      return Error{ErrorCode::damaged, "malformed row in " + options_.path};
    }
  }
  return Ok{};
}

void Database::scan(std::function<Status(Cursor&)> walk, Callback<Ok> done) {
  // If the commit fails, what is on disk can still be read.
  when_durable(Durability::configured, [this, walk = std::move(walk), done = std::move(done)](const Status&) mutable {
    if (lookups_.is_out_of_patience()) return done(*closing_);
    scans_.add({std::move(walk), std::move(done)});
    if (!closing_) scans_.start_round(*open_->layers, open_->log->files());
  });
}

void Database::finish_scan(const ScanQueue::Outcome& outcome, ScanQueue::Scan scan) {
  if (outcome.index_is_damaged) note_damage(outcome.status.error());
  if (outcome.slow_range && has_room()) housekeeping_->note_slow_range(*outcome.slow_range);
  outcome.index_is_damaged ? scans_.add(std::move(scan)) : scan.done(outcome.status);
  start_due_work(Ok{});
}

Result<std::function<Cursor()>> Database::cursors() const {
  if (!open_) return *closing_;
  return open_->layers->cursors(open_->log->files());
}

void Database::read_log(std::function<void(LogReader&)> work, Callback<Ok> done) {
  if (closing_ || !history_) return done(closing_.value_or(Error{ErrorCode::unsupported, "it keeps no history"}));
  ValueLog& log = *open_->log;
  const auto reader = std::make_shared<LogReader>(
      log.folder(), LogReader::Sources{log.files(), log.space().lengths(), history_->files(), syncs_.written()});
  offload(
      Lane::scan, [reader, work = std::move(work)] { work(*reader); }, [done = std::move(done)] { done(Ok{}); });
}

bool Database::log_ends_with(LogPlace record) const {
  return open_ && record.file == syncs_.written().file && record.offset + record.size == syncs_.written().offset;
}

bool Database::lost_writes() {
  const Result<std::optional<std::string_view>> row = get(kLossRow);
  return !row || row->has_value();
}

bool Database::is_idle() const { return !active_since_tick_ && loop_.now() - last_activity_ >= kIdleAfter; }

IndexFigures Database::index_figures() const { return open_ ? open_->layers->engine().figures() : IndexFigures{}; }

// Deletes give space back only through a flush, a compaction and the cleaner, so those must always find room.
bool Database::has_space_for_data() const {
  const std::uint64_t working =
      2 * keeper_->file_size() + open_->layers->unflushed_bytes() + std::min(open_->index_bytes, 1024 * kMiB);
  return free_bytes_ >= working && free_bytes_ - working >= options_.disk_reserve_bytes;
}

Status Database::has_room(RoomFor purpose) const {
  const bool full = failure_ ? failure_->code == ErrorCode::disk_full
                             : !closing_ && purpose == RoomFor::new_data && !has_space_for_data();
  if (full) {
    return Error{ErrorCode::disk_full,
                 "the disk that holds " + options_.path + " is full; delete keys or free some space"};
  }
  if (failure_ || closing_) return failure_ ? *failure_ : *closing_;
  if (commits_.open().bytes + open_->log->open_bytes() > options_.memory_bytes / 16) {
    return Error{ErrorCode::overload, "overload"};
  }
  return Ok{};
}

void Database::change(std::string row, RowChange value, Change kind) {
  if (!is_writable()) return;
  active_since_tick_ |= kind == Change::activity;
  if (!value) housekeeping_->note_erased();
  commits_.add(std::move(row), std::move(value));
  commit_soon();
}

void Database::commit_soon() {
  if (commits_.is_writing() || std::exchange(commit_posted_, true)) return;
  loop_.post([self = shared_from_this()] {
    self->commit_posted_ = false;
    self->commit();
  });
}

void Database::commit_after(Duration delay) {
  if (std::exchange(commit_timer_is_set_, true)) return;
  loop_.after(delay, [weak = weak_from_this()] {
    const std::shared_ptr<Database> self = weak.lock();
    if (!self) return;
    self->commit_timer_is_set_ = false;
    self->commit();
  });
}

void Database::note_replaced(std::uint64_t bytes) {
  if (is_writable()) housekeeping_->note_replaced(bytes);
}

Status Database::put_now(std::string row, std::string value) {
  commits_.add(std::move(row), std::move(value));
  const ValueLog::Write& write = start_commit();
  Status status = open_->log->write(write, true);
  finish_commit(write, status, true);
  return status;
}

void Database::when_durable(Durability durability, Callback<Ok> done) {
  if (!is_writable()) return done(has_room());
  if (durability == Durability::configured || options_.sync == SyncMode::always) return commits_.wait(std::move(done));
  commits_.wait([this, done = std::move(done)](const Status& status) {
    if (!status || syncs_.is_synced()) return done(status);
    syncs_.wait(done);
    sync();
  });
}

const ValueLog::Write& Database::start_commit() {
  ValueLog& log = *open_->log;
  log.note_length();
  log.space().save(std::bind_front(&GroupCommit::add, &commits_));
  return log.start_write(commits_.start_write().changes, open_->layers->resident(), options_.classify,
                         syncs_.synced().commit);
}

void Database::commit() {
  if (commits_.is_writing() || !is_writable()) return;
  if (background_failure_) return fail(*std::exchange(background_failure_, std::nullopt));
  if (commits_.open().changes.empty()) return;
  const Instant start = loop_.now();
  const Instant due = std::exchange(held_back_since_, std::nullopt).value_or(start);
  if (housekeeping_->is_behind() && !closing_) return void(held_back_since_ = due);
  loop_.stalls.note("waiting for the index to be flushed", due, start);
  const std::size_t writes = commits_.open().waiting.size();
  if (const Instant earliest = spacing_.earliest_start(writes); start < earliest) return commit_after(earliest - start);
  const ValueLog::Write& write = start_commit();

  const bool fsync = options_.sync == SyncMode::always;
  if (!fsync && write.bytes.size() <= kLargestOnLoop && start >= off_loop_until_) {
    const Status status = open_->log->write(write, false);
    if (loop_.now() - start > kSlowAppend) off_loop_until_ = loop_.now() + kOffLoopAfterSlowAppend;
    finish_commit(write, status, false);
    return start_due_work(Ok{});
  }
  auto status = std::make_shared<Status>(Ok{});
  offload(
      Lane::commit, [&log = *open_->log, &write, status, fsync] { *status = log.write(write, fsync); },
      [this, &write, status, fsync, start, writes] {
        if (fsync) spacing_.note_commit(start, loop_.now(), writes);
        finish_commit(write, *status, fsync);
        start_due_work(Ok{});
      });
}

void Database::finish_commit(const ValueLog::Write& write, const Status& status, bool fsynced) {
  GroupCommit::Batch batch = commits_.finish_write();
  const LogPosition end = write.end;
  const std::uint64_t bytes = end.offset - write.offset;
  open_->log->finish_write();
  if (status) {
    fsynced ? syncs_.reset(end) : syncs_.note_written(end, bytes);
    for (const auto& [row, change] : batch.changes) open_->layers->absorb(row, change);
    open_->layers->note_logged(bytes);
    keeper_->note_commit(bytes, fsynced);
    if ((written_since_measured_ += bytes) > keeper_->file_size() / 4) {
      written_since_measured_ = 0;
      free_bytes_ = host_.free_disk_bytes();
    }
  } else {
    fail(status.error());
  }
  const Status outcome = status ? status : has_room();
  for (const Callback<Ok>& done : batch.waiting) done(outcome);
}

void Database::sync() {
  if (background_failure_) return;
  std::optional<SyncState::Round> round = syncs_.start_round();
  if (!round) return;
  auto status = std::make_shared<Status>(Ok{});
  const auto work = [&log = *open_->log, files = open_->log->files(), status, from = round->from,
                     through = round->through] { *status = log.sync(*files, from, through); };
  offload(Lane::sync, work, [this, status, round = *std::move(round)] {
    syncs_.finish_round(round, status->ok());
    if (!*status && !failure_) background_failure_ = status->error();
    for (const Callback<Ok>& done : round.waiting) done(failure_ ? has_room() : *status);
    start_due_work(Ok{});
  });
}

LogKeeper::Conditions Database::conditions() const {
  return {free_bytes_, has_space_for_data(), is_idle(), open_->flushed.file};
}

void Database::start_due_work(const Status& background) {
  if (!background && background.error().code == ErrorCode::damaged) {
    note_damage(background.error());
  } else if (!background && !failure_) {
    background_failure_ = background.error();
  }
  if (!commit_posted_) commit();
  if (is_writable() && syncs_.is_urgent()) sync();
  if (closing_) return;
  if (!failure_) {
    if (!scans_.is_running()) housekeeping_->seal_if_due(syncs_.written());
    // LevelDB must not hold rows whose commits a power cut could take back.
    if (housekeeping_->awaited_commit() > syncs_.synced().commit) {
      sync();
    } else {
      housekeeping_->flush_if_due(free_bytes_, has_space_for_data());
    }
    keeper_->advance(conditions());
  }
  scans_.start_round(*open_->layers, open_->log->files());
}

void Database::offload(Lane lane, Task work, Task done) {
  ++offloaded_;
  loop_.offload(lane, std::move(work), [self = shared_from_this(), done = std::move(done)] {
    done();
    --self->offloaded_;
    self->reopen_when_quiet();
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
  if (std::exchange(active_since_tick_, false)) last_activity_ = loop_.now();
  lookups_.tick();
  if (lookups_.is_out_of_patience()) scans_.fail_waiting(*closing_);
  if (closing_) return reopen_when_quiet();
  if (failure_) {
    // Opening them again needs a little room, and if it fails nothing can be read.
    if (free_bytes_ < std::min(options_.memory_bytes / 16, 128 * kKiB)) return keeper_->release_reserve();
    if (loop_.now() >= next_reopening_) begin_closing({ErrorCode::unavailable, failure_->message});
    return;
  }
  if (!syncs_.is_synced()) sync();
  open_->log->space().note_releases();
  housekeeping_->tick(is_idle(), keeper_->is_cleaning(), has_space_for_data());
  keeper_->tick(conditions());
  start_due_work(Ok{});
}

void Database::fail(const Error& error) {
  host_.log().error("cannot write to {}: {}", options_.path, error.message);
  failure_ = error;
  background_failure_.reset();
  housekeeping_->stop();
  std::vector<Callback<Ok>> waiting = commits_.discard_open();
  std::ranges::move(syncs_.take_waiting(), std::back_inserter(waiting));
  if (on_rewound_) on_rewound_();
  for (const Callback<Ok>& done : waiting) done(has_room());
}

void Database::note_damage(const Error& error) {
  if (damage_) return;
  damage_ = error;
  host_.log().error("the index of {} is damaged, and is being rebuilt: {}", options_.path, error.message);
  begin_closing({ErrorCode::unavailable, "the index of " + options_.path + " is damaged, and is being rebuilt"});
}

// The caller may be in the middle of using the files.
void Database::begin_closing(Error why) {
  lookups_.suspend(why);
  closing_ = std::move(why);
  housekeeping_->stop();
  loop_.post([self = shared_from_this()] {
    self->start_due_work(Ok{});
    self->reopen_when_quiet();
  });
}

void Database::reopen_when_quiet() {
  const Instant began = loop_.now();
  if (!closing_ || offloaded_ > 0 || !commits_.open().changes.empty() || began < next_reopening_) return;
  housekeeping_.reset();
  keeper_.reset();
  history_.reset();
  if (options_.history) options_.history->opened_at = options_.history->now();
  struct Reopening {
    std::optional<Recovered> before;
    Result<Recovered> after = Error{};
  };
  const auto job = std::make_shared<Reopening>(Reopening{std::exchange(open_, std::nullopt)});
  const auto reopen = [job, &files = host_.files(), options = options_, seed = loop_.random(), damage = damage_] {
    job->before.reset();
    job->after = recover(files, options, seed, damage);
  };
  offload(Lane::commit, reopen, [this, job, began] { finish_reopening(std::move(job->after), began); });
}

void Database::finish_reopening(Result<Recovered> recovered, Instant began) {
  // A disk that goes on failing gets at most a tenth of the time.
  const Duration pause = std::max<Duration>((loop_.now() - began) * 10, options_.sync_interval / 2);
  if (!recovered || failure_) next_reopening_ = loop_.now() + std::min<Duration>(pause, std::chrono::minutes(1));
  if (!recovered) {
    if (failure_ != recovered.error())
      host_.log().error("cannot open {}: {}", options_.path, recovered.error().message);
    failure_ = recovered.error();
    return;
  }
  host_.log().info("{} takes writes again", options_.path);
  failure_ = background_failure_ = damage_ = closing_ = std::nullopt;
  adopt(*std::move(recovered));
  if (on_rewound_) on_rewound_();
  lookups_.resume(*open_->layers, *open_->log);
  start_due_work(Ok{});
}

}  // namespace kindred
