#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "node/runtime/loop.h"
#include "ring/key.h"

namespace kindred {

// About how often a key was asked for in the last minute.
struct HotKey {
  ObjectKey key;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
};

// Adds up the entries of each key, and gives the `count` busiest, in order.
[[nodiscard]] std::vector<HotKey> hottest_of(std::vector<HotKey> entries, std::size_t count);

// Finds the busiest keys in bounded space, with the Space-Saving algorithm over a sample that thins as traffic grows.
// It finds a key that draws more than a sixty-fourth of the requests. A request that is not sampled costs a decrement.
class HotKeys {
 public:
  enum class Use { read, write };

  explicit HotKeys(Loop& loop) : loop_(loop) {}

  void note(const ObjectKey& key, Use use) {
    if (--until_sample_ == 0) sample(key, use);
  }

  [[nodiscard]] std::vector<HotKey> hottest(std::size_t count) const;

 private:
  static constexpr std::chrono::seconds kWindowLength{10};
  static constexpr std::int64_t kWindows = 6;

  struct Slot {
    std::uint64_t hash = 0;
    std::uint64_t weight = 0;  // Includes the weight of the keys that were evicted from this slot.
    std::uint64_t samples = 0;
    HotKey counted;
  };
  struct Window {
    std::int64_t number = 0;
    std::uint64_t requests = 0;
    std::array<Slot, 64> slots;
  };

  void sample(const ObjectKey& key, Use use);
  [[nodiscard]] std::int64_t window_number() const { return loop_.now().time_since_epoch() / kWindowLength; }
  Window& current_window();

  Loop& loop_;
  std::array<Window, kWindows> windows_;
  std::uint64_t stride_ = 1;  // How many requests the next sample stands for.
  std::uint64_t until_sample_ = 1;
};

}  // namespace kindred
