#pragma once

#include "crdt/vector_clock.h"
#include "delivery/records.h"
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

// One destination's records, as ordinary objects of the cluster. `Record` is one of those in records.h. A copy of a
// ledger is as good as the original, and neither need outlive its calls.
class Ledger {
 public:
  Ledger(ShardContext& shard, Coordinator& coordinator, Scanner& scanner, std::string destination)
      : shard_(shard), coordinator_(coordinator), scanner_(scanner), destination_(std::move(destination)) {}

  [[nodiscard]] ShardContext& shard() const { return shard_; }
  [[nodiscard]] const std::string& destination() const { return destination_; }
  [[nodiscard]] Ledger of(std::string destination) const {
    return {shard_, coordinator_, scanner_, std::move(destination)};
  }

  template <typename Record>
  void read(JobId id, Callback<Stored<Record>> done) const;

  // Succeeds once two nodes have it, or the only member. With no `keep` it never expires.
  template <typename Record>
  void write(JobId id, const Record& record, VectorClock replaces, std::optional<Duration> keep,
             Callback<Ok> done) const;

  // With an empty clock, whatever the replica that applies the delete holds.
  template <typename Record>
  void erase(JobId id, VectorClock clock, Callback<Ok> done) const;

  // In order of id. What has been erased or has expired costs nothing.
  template <typename Record>
  void list(std::optional<JobId> after, bool with_records, Callback<Listed<Record>> done) const;

  // Gives `visit` each id, a few at a time.
  template <typename Record>
  void for_each(std::function<void(JobId, Callback<Ok>)> visit, Callback<Ok> done) const;

 private:
  [[nodiscard]] BucketId bucket(std::string_view shelf) const;

  ShardContext& shard_;
  Coordinator& coordinator_;
  Scanner& scanner_;
  std::string destination_;
};

}  // namespace kindred::delivery
