#pragma once

#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "node/coordinator/fetch.h"
#include "node/view/shard_context.h"

namespace kindred {

// Lets identical reads of a hot key share one fetch. A read never joins a fetch that is under way, which might miss
// the reader's own last write: it waits with the others for the next.
class SharedReads {
 public:
  explicit SharedReads(CoordinatorContext& context) : shard_(context.shard), context_(context) {}

  void read(ReadRequest request, Callback<ReadResult> done);

 private:
  struct Queue {
    ReadRequest request;
    Instant deadline;  // Of the first that waits.
    std::vector<Callback<ReadResult>> waiting;
  };

  void fetch_for_waiting(std::uint64_t hash);
  void share(const ReadRequest& request, Instant deadline, std::vector<Callback<ReadResult>> readers,
             Result<ReadResult> result);

  ShardContext& shard_;
  CoordinatorContext& context_;
  std::unordered_map<std::uint64_t, Queue> queues_;  // By the hash of each key that is being fetched.
};

}  // namespace kindred
