#pragma once

#include <deque>
#include <map>
#include <memory>

#include "delivery/job_store.h"
#include "delivery/queues.h"

namespace kindred::delivery {

using BatchPtr = std::shared_ptr<const Batch>;

// Keeps the batches that a shard took or read last in memory. Most jobs are sent before their batch is evicted.
class BatchCache {
 public:
  explicit BatchCache(std::uint64_t most_bytes) : most_bytes_(most_bytes) {}

  void keep(BatchPtr batch);

 private:
  std::uint64_t most_bytes_;
  std::uint64_t bytes_ = 0;
  std::deque<BatchPtr> batches_;
};

// What a driver keeps of a batch until the batch is deleted.
struct HeldBatch {
  BatchId id;
  WallTime taken;
  std::vector<JobId> jobs;
  std::uint64_t bytes = 0;
  std::uint32_t unfinished = 0;
  VectorClock clock;
  std::weak_ptr<const Batch> content;
  std::weak_ptr<std::vector<Callback<BatchPtr>>> loading;  // Callbacks that wait for its read.

  History unsaved;
  bool has_history = false;  // False only while nothing can have been written.
  bool listed = false;       // To be saved.
  bool gone = false;         // Its record was not found, so another driver has finished it.
};

using HeldBatchPtr = std::shared_ptr<HeldBatch>;

// The stored side of a driver: the batches that it holds, and the writing of what becomes of their jobs. States are
// written a moment after the fact and many at once, so a driver that dies repeats its last moment's jobs.
//
// A batch is deleted only after its history shows every job finished, and a job is shown as given up only after its
// copy in the archive is on two nodes. So whatever fails, a job is delivered, in a batch or in the archive.
class Backlog : public std::enable_shared_from_this<Backlog> {
 public:
  Backlog(JobStore store, BatchCache& cache) : store_(std::move(store)), cache_(cache) {}

  void set_policy(const Policy& policy) { policy_ = policy; }

  [[nodiscard]] bool holds(BatchId id) const { return batches_.contains(id); }

  // `history` is null for a batch that has just been written, and the batch must not be held yet.
  HeldBatchPtr hold(BatchId id, const BatchPtr& batch, VectorClock clock, const History* history);

  // Gives null if the batch is gone.
  void load(const HeldBatchPtr& batch, Callback<BatchPtr> done);

  void record(const QueuedJob& queued, const std::string& source, Event event);

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // When the oldest unfinished job was taken. The first visits every batch. The second trusts the order of their ids,
  // so it is quick, and as right as the members' clocks.
  [[nodiscard]] std::optional<WallTime> oldest() const;
  [[nodiscard]] std::optional<WallTime> oldest_by_id() const;

  // Writes nothing more. For a destination that is being removed.
  void abandon() { abandoned_ = true; }

 private:
  void save_soon(const HeldBatchPtr& batch);
  Async<Ok> save_in_rounds();
  Async<Ok> save(HeldBatchPtr batch, Status& outcome);
  Async<Ok> write(HeldBatchPtr batch, History& changes);
  Async<Ok> archive(HeldBatchPtr batch, History& history, const std::vector<JobId>& given_up);
  void forget(const HeldBatch& batch);

  JobStore store_;
  BatchCache& cache_;
  Policy policy_;
  std::map<BatchId, HeldBatchPtr> batches_;
  std::uint64_t bytes_ = 0;
  std::vector<HeldBatchPtr> to_save_;
  bool saving_ = false;
  bool abandoned_ = false;
  Duration back_off_{};
};

}  // namespace kindred::delivery
