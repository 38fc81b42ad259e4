// From a change to the disk. database_scans.cc reads ranges, and database_upkeep.cc opens and deals with failures.
#include "node/storage/database.h"

#include <utility>

#include "node/storage/housekeeping.h"

namespace kindred {
namespace {

// Handing bytes to the operating system costs less than waking a thread to do it. So the loop does that itself, unless
// they are many, or the disk has lately made it wait.
constexpr std::size_t kLargestOnLoop = 512 * kKiB;
constexpr Duration kSlowAppend = std::chrono::milliseconds(20);
constexpr Duration kWaryOfDisk = std::chrono::seconds(1);

// Frequent small fsyncs leave no long one for a roll to wait for.
constexpr std::uint64_t kMostUnsynced = 16 * kMiB;

}  // namespace

Result<std::optional<std::string_view>> Database::get(const std::string& row) {
  for (const Batch* batch : {&open_, committing_ ? &*committing_ : nullptr}) {
    if (batch == nullptr || batch->changes.empty()) continue;
    const auto found = batch->changes.find(row);
    if (found != batch->changes.end()) return std::optional<std::string_view>(found->second);
  }
  if (!layers_) return *failure_;
  Result<std::optional<std::string_view>> value = layers_->get(row);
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

void Database::change(std::string row, RowChange value) {
  if (failure_) return;
  open_.bytes += row.size() + (value ? value->size() : 0);
  if (!value) housekeeping_->note_erased();
  open_.changes.insert_or_assign(std::move(row), std::move(value));
  if (committing_ || std::exchange(commit_posted_, true)) return;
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
  committed_ = layers_->journal().end();
  return status;
}

void Database::when_durable(Durability durability, Callback<Ok> done) {
  if (failure_) return done(has_room());
  if (durability == Durability::fsynced && options_.sync != SyncMode::always) {
    return when_durable(Durability::configured, [this, done = std::move(done)](const Status& status) {
      if (!status || committed_ <= synced_) return done(status);
      waiting_for_sync_.push_back(done);
      sync();
    });
  }
  if (!open_.changes.empty()) return open_.waiting.push_back(std::move(done));
  if (committing_) return committing_->waiting.push_back(std::move(done));
  done(Ok{});
}

void Database::commit() {
  if (committing_ || failure_) return;
  if (background_failure_) {
    committing_ = Batch{};
    return finish_commit(*std::exchange(background_failure_, std::nullopt), false);
  }
  const bool roll = roll_due_ && running_scans_ == 0;
  if (!roll && (open_.changes.empty() || housekeeping_->is_behind())) return;
  const Instant start = loop_.now();
  if (!open_.changes.empty()) last_commit_ = start;
  committing_ = std::exchange(open_, {});
  open_.changes.reserve(std::min<std::size_t>(committing_->changes.size(), 1024));

  const bool fsync = options_.sync == SyncMode::always;
  if (!fsync && !roll && committing_->bytes <= kLargestOnLoop && start >= slow_disk_until_) {
    const Status status = layers_->journal().append(committing_->changes, false);
    if (loop_.now() - start > kSlowAppend) slow_disk_until_ = loop_.now() + kWaryOfDisk;
    return finish_commit(status, false);
  }
  auto status = std::make_shared<Status>(Ok{});
  const auto write = [this, status, fsync, roll] {
    *status = layers_->journal().append(committing_->changes, fsync && !roll);
    if (*status && roll) *status = layers_->journal().roll();
  };
  borrow(Lane::commit, write, [this, status, roll] { finish_commit(*status, roll); });
}

void Database::finish_commit(const Status& status, bool rolled) {
  Batch batch = *std::exchange(committing_, std::nullopt);
  if (status) {
    committed_ = layers_->journal().end();
    layers_->absorb(batch.changes);
  } else {
    for (Callback<Ok>& done : std::exchange(open_, {}).waiting) batch.waiting.push_back(std::move(done));
    fail(status.error());
  }
  if (status && rolled) {
    roll_due_ = false;
    layers_->seal();
    housekeeping_->flush();
  }
  const Status outcome = status ? status : has_room();
  for (const Callback<Ok>& done : batch.waiting) done(outcome);
  go_on(Ok{});
}

// Starts whatever the end of a commit, or of some work in the background, has made possible.
void Database::go_on(const Status& background) {
  if (!background && !failure_) background_failure_ = background.error();
  resume_if_flushed();
  if (!commit_posted_) commit();
  start_scans();
  if (failure_) return;
  const bool much_unsynced = committed_.bytes > (synced_.file == committed_.file ? synced_.bytes : 0) + kMostUnsynced;
  if (much_unsynced || !waiting_for_sync_.empty() || (housekeeping_->wants_seal() && !roll_due_)) sync();
}

void Database::sync() {
  if (syncing_ || background_failure_) return;
  syncing_ = true;
  auto status = std::make_shared<Status>(Ok{});
  const auto work = [this, status, through = committed_] {
    *status = layers_->journal().sync(through);
    if (*status) layers_->journal().checkpoint(through);
  };
  borrow(Lane::sync, work, [this, status, through = committed_, waiting = std::exchange(waiting_for_sync_, {})] {
    if (*status) synced_ = through;
    finish_sync(*status, waiting);
  });
}

void Database::finish_sync(const Status& status, const std::vector<Callback<Ok>>& waiting) {
  syncing_ = false;
  roll_due_ |= status && !failure_ && housekeeping_->wants_seal();
  go_on(status);
  for (const Callback<Ok>& done : waiting) done(failure_ ? has_room() : status);
}

}  // namespace kindred
