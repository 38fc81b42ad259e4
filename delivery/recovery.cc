#include "delivery/recovery.h"

#include "node/runtime/periodic_job.h"

namespace kindred::delivery {
namespace {

// The wait before a scan, in which a former driver that is still alive can store its last results.
constexpr Duration kHandOver = std::chrono::milliseconds(200);

constexpr Duration kFirstPause = std::chrono::seconds(2);
constexpr int kRepairsBetweenScans = 10;

}  // namespace

void Recovery::scan_soon() {
  pause_ = kFirstPause;
  if (!std::exchange(wanted_, true) && !scanning_) scan_after(kHandOver);
}

void Recovery::describe(Figures& figures) const {
  figures.taking_over = !has_succeeded_;
  figures.scan_problem = problem_;
}

void Recovery::scan_after(Duration delay) {
  store_.shard().loop.after(delay, [weak = weak_from_this(), timer = ++timer_] {
    const std::shared_ptr<Recovery> self = weak.lock();
    if (self && !self->dispatcher_->retired() && timer == self->timer_) self->scan().then([self](const Status&) {});
  });
}

Async<Ok> Recovery::scan() {
  scanning_ = true;
  wanted_ = false;
  Status outcome = Ok{};
  const auto visit = [&](BatchId id) { return adopt(id, outcome); };
  const Status listed = co_await attempt(store_.for_each<Batch>(visit));
  if (!listed) outcome = listed;

  ShardContext& shard = store_.shard();
  scanning_ = false;
  has_succeeded_ = has_succeeded_ || outcome.ok();
  problem_ = outcome ? "" : outcome.error().message;
  if (!outcome) {
    shard.log.debug("the jobs for {} will be looked for again: {}", store_.destination(), problem_);
    pause_ = kFirstPause;
  }
  scan_after(wanted_ ? kHandOver : jittered(shard.loop, pause_));
  pause_ = std::min(4 * pause_, kRepairsBetweenScans * shard.options.repair_interval);
  co_return Ok{};
}

// A batch that cannot be read is noted in `outcome` and skipped, so that it does not hide those behind it.
Async<Ok> Recovery::adopt(BatchId id, Status& outcome) {
  if (dispatcher_->retired()) co_return Error{ErrorCode::conflict, "another node has taken over"};
  if (dispatcher_->backlog().holds(id)) co_return Ok{};
  Result<Stored<Batch>> batch = co_await attempt(store_.read<Batch>(id));
  if (!batch) outcome = batch.error();
  if (!batch || !batch->record) co_return Ok{};
  // The history is read last, so that it is as fresh as can be.
  Result<Stored<History>> history = co_await attempt(store_.read<History>(id));
  if (history) {
    dispatcher_->enqueue(id, std::make_shared<const Batch>(*std::move(batch->record)), std::move(batch->clock),
                         history->record ? &*history->record : &history->record.emplace());
  } else {
    outcome = history.error();
  }
  co_return Ok{};
}

}  // namespace kindred::delivery
