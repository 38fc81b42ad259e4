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
  database->lost_writes_ = database->layers_->journal().lost_writes();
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
// them again starts new files, but needs room for the old log's rows, and until that works nothing can be read.
void Database::reopen() {
  if (borrowers_ > 0 || free_bytes_ < std::max(options_.disk_reserve_bytes, options_.memory_bytes / 16)) return;
  housekeeping_.reset();
  layers_.reset();
  if (const Status opened = open_layers(); !opened) {
    failure_ = opened.error();
    return notice(opened.error());
  }
  host_.log().info("{} takes writes again", options_.path);
  failure_.reset();
  housekeeping_->flush();
  if (on_rewound_) on_rewound_();
}

void Database::notice(const Error& error) {
  if (error.code == ErrorCode::damaged && on_damage_) on_damage_(error);
}

}  // namespace kindred
