#pragma once

#include <cstdint>
#include <iterator>
#include <random>

#include "base/time.h"

namespace kindred::sim {

// Seeded choices. The standard distributions differ between libraries, so they would not replay elsewhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t next() { return engine_(); }

  // `limit` must not be zero.
  std::uint64_t below(std::uint64_t limit) { return next() % limit; }

  // Both ends are included.
  std::uint64_t between(std::uint64_t low, std::uint64_t high) { return low + below(high - low + 1); }
  Duration between(Duration low, Duration high) { return low + Duration(below((high - low).count() + 1)); }

  bool percent(unsigned chance) { return chance != 0 && below(100) < chance; }

  // `items` must not be empty.
  template <typename Items>
  auto pick(const Items& items) {
    return *std::next(std::begin(items), below(std::size(items)));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace kindred::sim
