#include "api/request_memory.h"

#include <utility>

namespace kindred {

RequestMemory::Share::~Share() {
  const std::lock_guard lock(pool_.mutex_);
  if (granted_) pool_.waiting_.erase(place_);
  if (pool_.overdrawn_ == this) pool_.overdrawn_ = nullptr;
  pool_.free_ += held_;
  while (!pool_.waiting_.empty() && pool_.grant(*pool_.waiting_.front())) {
    std::exchange(pool_.waiting_.front()->granted_, nullptr)();
    pool_.waiting_.pop_front();
  }
}

bool RequestMemory::Share::grow_to(std::size_t bytes, Task granted) {
  const std::lock_guard lock(pool_.mutex_);
  if (bytes <= held_ || pool_.overdrawn_ == this) return true;
  wanted_ = bytes;
  if (pool_.waiting_.empty() && pool_.grant(*this)) return true;
  granted_ = std::move(granted);
  place_ = pool_.waiting_.insert(pool_.waiting_.end(), this);
  return false;
}

bool RequestMemory::Share::keeps_others_waiting() const {
  const std::lock_guard lock(pool_.mutex_);
  return !granted_ && !pool_.waiting_.empty();
}

bool RequestMemory::grant(Share& share) {
  if (const std::size_t more = share.wanted_ - share.held_; more <= free_) {
    free_ -= more;
    share.held_ += more;
    return true;
  }
  if (overdrawn_ == nullptr) overdrawn_ = &share;
  return overdrawn_ == &share;
}

}  // namespace kindred
