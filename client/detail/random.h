#pragma once

#include <cstdint>
#include <random>

namespace kindred::client {

// From the system each time, so that processes which fork draw different numbers.
[[nodiscard]] inline std::uint64_t random_number() {
  thread_local std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace kindred::client
