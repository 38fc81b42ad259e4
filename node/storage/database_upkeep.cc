// Opening a database, its regular duties, and what it does when a write fails.
#include <utility>

#include "node/storage/database.h"
#include "node/storage/housekeeping.h"

namespace kindred {

Database::Database(Host& host, Loop& loop, DatabaseOptions options)
    : host_(host),
      loop_(loop),
      options_(std::move(options)),
      last_commit_(loop.now()),
      free_bytes_(host.free_disk_bytes()) {}

Result<std::shared_ptr<Database>> Database::open(Host& host, Loop& loop, DatabaseOptions options) {
  std::shared_ptr<Database> database(new Database(host, loop, std::move(options)));
  if (const Status opened = database->open_layers(); !opened) return opened.error();
  // Not at once, since a database that is given up straight away must have no work under way.
  loop.post([weak = database->weak_from_this()] {
    if (const std::shared_ptr<Database> self = weak.lock()) self->housekeeping_->flush();
  });
  database->tend();
  return database;
}

Database::~Database() {
  if (layers_ && !failure_ && synced_ < committed_ && layers_->journal().sync(committed_)) {
    layers_->journal().checkpoint(committed_);
  }
}

Status Database::open_layers() {
  Result<std::unique_ptr<Layers>> layers = Layers::open(host_.files(), options_.path, options_.memory_bytes);
  if (!layers) return layers.error();
  layers_ = std::move(*layers);
  housekeeping_ = std::make_unique<Housekeeping>(
      loop_, *layers_, options_.memory_bytes,
      [this](Lane lane, Task work, Task done) { borrow(lane, std::move(work), std::move(done)); },
      [this](const Status& status) { go_on(status); });
  committed_ = synced_ = layers_->journal().end();
  return Ok{};
}

bool Database::lost_writes() {
  const Result<std::optional<std::string_view>> row = get(Journal::kLossRow);
  return !row || row->has_value();
}

std::string Database::property(const std::string& name) const {
  return layers_ ? layers_->engine().property(name) : "";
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
    self->tend();
    self->free_bytes_ = self->host_.free_disk_bytes();
    if (self->failure_) return self->reopen();
    if (self->synced_ < self->committed_) self->sync();
    if (self->has_room()) self->housekeeping_->tend(self->loop_.now() - self->last_commit_);
    self->go_on(Ok{});
  });
}

void Database::fail(const Error& error) {
  host_.log().error("cannot write to {}: {}", options_.path, error.message);
  failure_ = error;
  background_failure_.reset();
  roll_due_ = false;
  if (on_rewound_) on_rewound_();
  notice(error);
  for (const Callback<Ok>& done : std::exchange(waiting_for_sync_, {})) done(has_room());
}

// After a failed write the journal or LevelDB's log may end in half a record, which would hide every later one. Opening
// them again starts new files, but needs room for their rows, and until that works nothing can be read. It blocks the
// loop, so it gets at most a tenth of the time.
void Database::reopen() {
  const std::uint64_t room = std::max(options_.disk_reserve_bytes, options_.memory_bytes / 16);
  const Instant start = loop_.now();
  if (borrowers_ > 0 || start < next_reopening_) return;
  if (free_bytes_ < room + (layers_ ? layers_->unflushed_bytes() : 0)) return;
  housekeeping_.reset();
  layers_.reset();
  const Status opened = open_layers();
  next_reopening_ = start + (loop_.now() - start) * 10;
  reopened_ = opened.ok();
  if (!opened) {
    failure_ = opened.error();
    return notice(opened.error());
  }
  housekeeping_->flush();
  if (on_rewound_) on_rewound_();
  resume_if_flushed();
}

// After a failed fsync, a file can show bytes that the disk will never get. So no new write may rest on the old files.
void Database::resume_if_flushed() {
  if (!reopened_ || layers_->sealed() != nullptr) return;
  host_.log().info("{} takes writes again", options_.path);
  reopened_ = false;
  failure_.reset();
  if (on_rewound_) on_rewound_();
}

void Database::notice(const Error& error) {
  if (error.code == ErrorCode::damaged && on_damage_) on_damage_(error);
}

}  // namespace kindred
