#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "node/runtime/loop.h"
#include "node/service/pages.h"

namespace kindred {

// When a long answer must stop.
class Deadline {
 public:
  // A timeout of zero is none.
  Deadline(Loop& loop, Duration timeout) : loop_(loop) {
    if (timeout > Duration::zero()) end_ = loop.now() + timeout;
  }

  // The same pages, but ErrorCode::timeout comes in place of one that is not there in time.
  template <typename Item>
  [[nodiscard]] Pages<Item> limit(Pages<Item> pages) const {
    if (!end_) return pages;
    return [deadline = *this, pages = std::move(pages)](Callback<Page<Item>> done) {
      const auto waiting = std::make_shared<Callback<Page<Item>>>(std::move(done));
      deadline.watch<Page<Item>>(waiting);
      if (!*waiting) return;
      pages([waiting](Result<Page<Item>> page) {
        if (*waiting) std::exchange(*waiting, nullptr)(std::move(page));
      });
    };
  }

 private:
  // Timers cannot be cancelled, so long ones would pile up behind quick answers.
  static constexpr Duration kLongestTimer = std::chrono::milliseconds(100);

  template <typename T>
  void watch(const std::shared_ptr<Callback<T>>& waiting) const {
    if (!*waiting) return;
    const Duration left = *end_ - loop_.now();
    if (left <= Duration::zero()) return std::exchange(*waiting, nullptr)(Error{ErrorCode::timeout, "timeout"});
    loop_.after(std::min(left, kLongestTimer), [deadline = *this, waiting] { deadline.watch<T>(waiting); });
  }

  Loop& loop_;
  std::optional<Instant> end_;
};

}  // namespace kindred
