#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "base/result.h"
#include "base/size.h"
#include "node/runtime/loop.h"

namespace kindred {

// Any request may be answered with this much. More comes out of its shard's ReplyMemory.
inline constexpr std::size_t kUncountedReplyBytes = 32 * kKiB;

// One shard's memory for replies, from when their contents are fetched until their clients have read them.
//
// A reply's size is unknown when its request comes. So a read first asks for a value only if that is within an
// allowance. A larger one is fetched again after room has been reserved for it.
class ReplyMemory : public std::enable_shared_from_this<ReplyMemory> {
 public:
  // The bytes are counted until its last copy is destroyed, on the loop. It may outlive the ReplyMemory.
  using Lease = std::shared_ptr<void>;

  ReplyMemory(Loop& loop, std::size_t budget);

  // Counts bytes that exist already, whether or not there is room.
  [[nodiscard]] Lease charge(std::size_t bytes) { return lease(bytes, nullptr); }

  // What a request may fetch without reserving, while this many are under way.
  [[nodiscard]] std::size_t allowance(std::size_t under_way) const;

  // These wait for room, and fail with ErrorCode::overload after a few seconds. They may call `done` at once. A value
  // gets room only if enough is left for smaller values and for pages, so large ones cannot keep those out. Pages
  // likewise leave room for small values.
  void reserve_value(std::size_t bytes, Callback<Lease> done);
  void reserve_page(Callback<Lease> done);

  // Whether clients that are slow to read are in the way of others.
  [[nodiscard]] bool is_short() const;

 private:
  struct Waiter {
    std::size_t room_needed;
    Instant deadline;
    Callback<Lease> done;
  };
  struct Queue {
    std::size_t most_reserved;  // At once, though one reservation may be of any size.
    std::size_t reserved = 0;
    std::multimap<std::size_t, Waiter> waiting;  // By size, and then in order of arrival.
  };

  [[nodiscard]] std::size_t room() const { return budget_ - std::min(used_, budget_); }
  [[nodiscard]] bool fits(const Queue& queue, std::size_t bytes, std::size_t room_needed) const;
  [[nodiscard]] Lease lease(std::size_t bytes, Queue* queue);
  void reserve(Queue& queue, std::size_t bytes, std::size_t room_needed, Callback<Lease> done);
  void grant_soon();
  void watch_deadlines();

  Loop& loop_;
  std::size_t budget_;
  std::size_t used_ = 0;
  Queue values_;
  Queue pages_;
  bool granting_ = false;
  bool watching_ = false;
};

}  // namespace kindred
