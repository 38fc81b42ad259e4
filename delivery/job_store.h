#pragma once

#include "crdt/vector_clock.h"
#include "delivery/records.h"
#include "node/runtime/coroutine.h"
#include "node/view/shard_context.h"

namespace kindred {
class Coordinator;
class Scanner;
struct BucketId;
}  // namespace kindred

namespace kindred::delivery {

template <typename Record>
struct Stored {
  JobId id;
  std::optional<Record> record;  // Empty if there is none, or it was not asked for.
  VectorClock clock;             // For the write that replaces it.
};

template <typename Record>
struct Listed {
  std::vector<Stored<Record>> rows;  // There may be none on a page that is not the last.
  std::optional<JobId> next;
};

// One destination's records, as ordinary objects of the cluster. `Record` is one of those in records.h. It is cheap to
// copy, and need not outlive the work that it starts.
class JobStore {
 public:
  JobStore(ShardContext& shard, Coordinator& coordinator, Scanner& scanner, std::string destination)
      : shard_(shard), coordinator_(coordinator), scanner_(scanner), destination_(std::move(destination)) {}

  [[nodiscard]] ShardContext& shard() const { return shard_; }
  [[nodiscard]] const std::string& destination() const { return destination_; }
  [[nodiscard]] JobStore of(std::string destination) const {
    return {shard_, coordinator_, scanner_, std::move(destination)};
  }

  template <typename Record>
  Async<Stored<Record>> read(JobId id) const;

  // Succeeds once two nodes have it, or the only member. With no `keep` it never expires.
  template <typename Record>
  Async<Ok> write(JobId id, const Record& record, std::optional<Duration> keep,
                  const VectorClock* replaces = nullptr) const;

  // With an empty clock, it deletes whatever the replica that applies the delete holds.
  template <typename Record>
  Async<Ok> erase(JobId id, const VectorClock& clock) const;

  // In order of id. What has been erased or has expired costs nothing.
  template <typename Record>
  Async<Listed<Record>> list(std::optional<JobId> after, bool with_records) const;

  // Gives `visit` each id, a few at a time.
  template <typename Record>
  Async<Ok> for_each(std::function<Async<Ok>(JobId)> visit) const;

 private:
  [[nodiscard]] BucketId bucket(std::string_view prefix) const;

  ShardContext& shard_;
  Coordinator& coordinator_;
  Scanner& scanner_;
  std::string destination_;
};

}  // namespace kindred::delivery
