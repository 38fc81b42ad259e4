#include "mdc_repl/replication/stream.h"

#include <utility>

#include "node/runtime/async.h"

namespace kindred::replication {
namespace {

// Writes that come within this time share a shipment, and one commit at the destination.
constexpr Duration kLinger = std::chrono::milliseconds(5);
constexpr std::size_t kKeysPerPush = 256;
constexpr std::size_t kPushesAtOnce = 8;
constexpr std::size_t kQueueBytes = 2 * kMiB;

std::size_t size_of(const ObjectKey& key) {
  return sizeof(OwedKey) + key.bucket.type.size() + key.bucket.name.size() + key.name.size();
}

void keep_earlier(std::optional<WallTime>& earliest, std::optional<WallTime> time) {
  if (time && (!earliest || *time < *earliest)) earliest = time;
}

}  // namespace

Stream::Stream(ShardContext& shard, Store& store, Outbox& outbox, ClusterDestination& destination)
    : shard_(shard),
      store_(store),
      outbox_(outbox),
      destination_(destination),
      catching_up_(shard.loop, shard.log, "replication", shard.options.repair_interval, [this] { return catch_up(); }),
      retrying_refused_(shard.loop, shard.log, "sending refused objects", shard.options.repair_interval,
                        [this] { return drain(destination_.refused_name()); }) {
  destination_.on_deferred([this](WallTime since) {
    deferred_ = true;
    leave_to_catch_up(since);
  });
  find_backlog();
  store_.on_rewound([this] { find_backlog(); });
}

void Stream::owe(const ObjectKey& key) {
  const OutboxEntry entry = outbox_.owe(destination_.outbox_name(), key);
  const WallTime now = shard_.loop.wall_time();
  if (!destination_.is_open() || queued_bytes_ > kQueueBytes) return leave_to_catch_up(now);
  queue_.push_back({{key, entry}, now});
  queued_bytes_ += size_of(key);
  schedule_push();
}

void Stream::schedule_push() {
  if (queue_.empty() || pushes_.size() >= kPushesAtOnce || std::exchange(push_scheduled_, true)) return;
  shard_.loop.after(kLinger, [this] {
    while (!queue_.empty() && pushes_.size() < kPushesAtOnce) push_queued();
    push_scheduled_ = false;
  });
}

void Stream::push_queued() {
  const auto oldest = pushes_.insert(queue_.front().since);
  std::map<ObjectKey, OutboxEntry> entries;  // A key that was written twice is sent once.
  for (; !queue_.empty() && entries.size() < kKeysPerPush; queue_.pop_front()) {
    OwedKey& owed = queue_.front().owed;
    queued_bytes_ -= size_of(owed.key);
    entries[std::move(owed.key)] = owed.entry;
  }
  std::vector<ObjectKey> keys;
  keys.reserve(entries.size());
  for (const auto& [key, entry] : entries) keys.push_back(key);
  destination_.sender()
      .push(std::move(keys))
      .then([this, oldest, entries = std::move(entries)](const Result<Sent>& sent) {
        if (sent) {
          std::vector<OwedKey> arrived;
          for (const auto& [key, entry] : entries) arrived.push_back({key, entry});
          outbox_.clear(destination_.outbox_name(), std::move(arrived))
              .then([this, since = *oldest](const Status& cleared) {
                if (!cleared) leave_to_catch_up(since);
              });
        } else {
          leave_to_catch_up(*oldest);
        }
        pushes_.erase(oldest);
        schedule_push();
      });
}

// Notes that the outbox holds a write which the queue will not send. Only the first such write wakes the catch-up job,
// which would otherwise never back off.
void Stream::leave_to_catch_up(WallTime since) {
  if (!in_this_pass_ && !for_next_pass_) catching_up_.wake();
  keep_earlier(for_next_pass_, since);
}

// The outbox is in order of key, so its first page is a fair sample of how old its entries are.
void Stream::find_backlog() {
  if (destination_.backlog(destination_.outbox_name()) == 0) return;
  leave_to_catch_up(shard_.loop.wall_time());
  outbox_.read(destination_.outbox_name(), {}, 4 * kKeysPerPush).then([this](const Result<std::vector<OwedKey>>& page) {
    if (!page) return;
    for (const OwedKey& owed : *page) leave_to_catch_up(owed.entry.since);
  });
}

void Stream::wake() {
  if (destination_.link() == nullptr) find_backlog();
  catching_up_.wake();
  retrying_refused_.wake();
}

void Stream::flush(Callback<Ok> done) {
  retrying_refused_.run_then(on_success<Ok>(done, [this, done](Ok) {
    leave_to_catch_up(shard_.loop.wall_time());
    catching_up_.run_then(done);
  }));
}

Async<Ok> Stream::catch_up() {
  keep_earlier(in_this_pass_, std::exchange(for_next_pass_, std::nullopt));
  if (!in_this_pass_) co_return Ok{};
  deferred_ = false;
  co_await drain(destination_.outbox_name());
  in_this_pass_.reset();
  if (deferred_) co_return Error{ErrorCode::unavailable, "some objects have nowhere to go for now"};
  if (for_next_pass_) catching_up_.wake();
  co_return Ok{};
}

// Sends the outbox's entries under `name`. With the link removed, it clears them unsent.
Async<Ok> Stream::drain(const std::string& name) {
  if (destination_.backlog(name) == 0) co_return Ok{};
  if (destination_.link() != nullptr && !destination_.is_open()) co_return destination_.open();
  const auto wanted = [this](const ObjectKey& key) {
    return destination_.link() != nullptr && store_.group_of(key.bucket).replicated;
  };
  const Sender sender = destination_.sender();
  co_await sender.drain(outbox_, name, wanted);
  co_return Ok{};
}

Duration Stream::lag() const {
  if (destination_.backlog(destination_.outbox_name()) == 0) return {};
  std::optional<WallTime> oldest = in_this_pass_;
  keep_earlier(oldest, for_next_pass_);
  if (!pushes_.empty()) keep_earlier(oldest, *pushes_.begin());
  if (!queue_.empty()) keep_earlier(oldest, queue_.front().since);
  return oldest ? std::max(shard_.loop.wall_time() - *oldest, Duration::zero()) : Duration::zero();
}

}  // namespace kindred::replication
