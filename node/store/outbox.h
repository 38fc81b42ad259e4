#pragma once

#include <map>
#include <string>
#include <vector>

#include "node/runtime/periodic_job.h"
#include "node/store/store.h"

namespace kindred {

struct OutboxEntry {
  std::uint64_t token = 0;  // New each time that the key is owed again.
  WallTime since;           // When it was first owed.
};

struct OwedKey {
  ObjectKey key;
  OutboxEntry entry;
};

// Which keys are owed to which destination: an absent owner, or another cluster. It holds names and no data, since
// what is sent is the key's state at the time. An entry made in the same task as a write is committed with it.
class Outbox {
 public:
  Outbox(ShardContext& shard, Store& store);

  OutboxEntry owe(const std::string& destination, const ObjectKey& key);

  // Call this when states that were loaded after the entries were read have arrived. If a key has been owed again
  // since, its entry stays.
  Async<Ok> clear(std::string destination, std::vector<OwedKey> owed);

  // The entries after the key `after`, in order of key.
  Async<std::vector<OwedKey>> read(const std::string& destination, const std::optional<ObjectKey>& after,
                                   std::size_t limit);

  // The number of entries for each destination that has any. It may be too high until they are all cleared.
  [[nodiscard]] const std::map<std::string, std::uint64_t>& backlog() const { return backlog_; }

 private:
  void load_backlog();
  Async<Ok> recount();
  Result<std::optional<OutboxEntry>> find(const std::string& row);
  void set_backlog(const std::string& destination, std::uint64_t entries);

  ShardContext& shard_;
  Store& store_;
  std::map<std::string, std::uint64_t> backlog_;
  std::map<std::string, std::uint64_t> times_owed_;
  std::map<std::string, std::uint64_t> most_surplus_;  // By how much each backlog may be too high.
  PeriodicJob recounting_;
};

}  // namespace kindred
