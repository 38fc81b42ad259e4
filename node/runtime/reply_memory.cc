#include "node/runtime/reply_memory.h"

#include <utility>
#include <vector>

namespace kindred {
namespace {

// Values that are fetched together arrive together, and are copied in one turn of the loop.
constexpr std::size_t kMostFetchedAtOnce = 4 * kMiB;
constexpr std::size_t kPageReservation = kMiB;

// Long enough for the connections that do not read to be closed twice over.
constexpr Duration kLongestWaitForRoom = std::chrono::seconds(5);
constexpr Duration kDeadlineCheckInterval = std::chrono::milliseconds(100);

}  // namespace

// A page may have to read values, so pages must leave more room than a value can need.
ReplyMemory::ReplyMemory(Loop& loop, std::size_t budget)
    : loop_(loop), budget_(budget), values_{kMostFetchedAtOnce}, pages_{budget / 4} {}

std::size_t ReplyMemory::allowance(std::size_t under_way) const {
  const std::size_t shared = std::min(room() / 8, kMostFetchedAtOnce);
  return std::max(kUncountedReplyBytes, shared / std::max<std::size_t>(under_way, 1));
}

void ReplyMemory::reserve_value(std::size_t bytes, Callback<Lease> done) {
  reserve(values_, bytes, std::min(budget_ / 8 + 4 * bytes, budget_ / 2), std::move(done));
}

void ReplyMemory::reserve_page(Callback<Lease> done) {
  const std::size_t bytes = std::min(kPageReservation, budget_ / 16);
  reserve(pages_, bytes, budget_ / 8 + bytes, std::move(done));
}

bool ReplyMemory::is_short() const {
  const auto lacks_room = [this](const Queue& queue) {
    return !queue.waiting.empty() && queue.waiting.begin()->second.room_needed > room();
  };
  return used_ > budget_ || lacks_room(values_) || lacks_room(pages_);
}

bool ReplyMemory::fits(const Queue& queue, std::size_t bytes, std::size_t room_needed) const {
  return room_needed <= room() && (queue.reserved == 0 || queue.reserved + bytes <= queue.most_reserved);
}

ReplyMemory::Lease ReplyMemory::lease(std::size_t bytes, Queue* queue) {
  used_ += bytes;
  if (queue != nullptr) queue->reserved += bytes;
  return {this, [weak = weak_from_this(), bytes, queue](void*) {
            const std::shared_ptr<ReplyMemory> self = weak.lock();
            if (!self) return;
            self->used_ -= bytes;
            if (queue != nullptr) queue->reserved -= bytes;
            self->grant_soon();
          }};
}

void ReplyMemory::reserve(Queue& queue, std::size_t bytes, std::size_t room_needed, Callback<Lease> done) {
  const bool is_first = queue.waiting.empty() || bytes < queue.waiting.begin()->first;
  if (is_first && fits(queue, bytes, room_needed)) return done(lease(bytes, &queue));
  queue.waiting.emplace(bytes, Waiter{room_needed, loop_.now() + kLongestWaitForRoom, std::move(done)});
  if (!watching_) watch_deadlines();
}

void ReplyMemory::grant_soon() {
  if ((values_.waiting.empty() && pages_.waiting.empty()) || std::exchange(granting_, true)) return;
  loop_.post([this] {
    granting_ = false;
    for (Queue* queue : {&values_, &pages_}) {
      const auto first = queue->waiting.begin();
      if (first == queue->waiting.end() || !fits(*queue, first->first, first->second.room_needed)) continue;
      const auto granted = queue->waiting.extract(first);
      granted.mapped().done(lease(granted.key(), queue));
      grant_soon();
    }
  });
}

void ReplyMemory::watch_deadlines() {
  watching_ = true;
  loop_.after(kDeadlineCheckInterval, [this] {
    std::vector<Callback<Lease>> refused;
    for (Queue* queue : {&pages_, &values_}) {
      std::erase_if(queue->waiting, [&, now = loop_.now()](const auto& entry) {
        if (entry.second.deadline <= now) refused.push_back(entry.second.done);
        return entry.second.deadline <= now;
      });
    }
    watching_ = false;
    if (!values_.waiting.empty() || !pages_.waiting.empty()) watch_deadlines();
    for (const Callback<Lease>& done : refused) done(Error{ErrorCode::overload, "overload"});
  });
}

}  // namespace kindred
