#pragma once

#include <deque>

#include "node/runtime/coroutine.h"
#include "node/scan/scan.h"
#include "node/view/shard_context.h"

namespace kindred {

class Coordinator;
class Listings;
struct Target;

// Reads ordered ranges from the whole cluster, a page at a time. It keeps nothing between pages, so a caller that
// stops asking costs nothing. A page is complete or fails: every reachable owner is asked, and where they disagree
// about a key a quorum read decides.
class Scanner {
 public:
  Scanner(ShardContext& shard, Coordinator& coordinator) : shard_(shard), coordinator_(coordinator) {}

  void scan(ScanRequest request, Callback<ScanPage> done);

  // The buckets of a type that have a live key, in order of name.
  void list_buckets(std::string type, std::optional<std::string> after, Callback<BucketPage> done);

 private:
  template <typename Request>
  void ask(std::vector<Target> shards, const Request& request, Callback<Listings> done);
  void scan_when_room(const ScanRequest& request, const Callback<ScanPage>& done);
  void scan_when_ready(ScanRequest request, const Callback<ScanPage>& done);
  void start_long_pages();
  Async<bool> has_live_key(BucketId bucket);

  ShardContext& shard_;
  Coordinator& coordinator_;
  std::size_t under_way_ = 0;
  std::deque<Task> long_pages_waiting_;
  std::size_t long_pages_under_way_ = 0;
};

}  // namespace kindred
