#pragma once

#include <cstdint>

namespace kindred {

enum class SyncMode {
  always,    // A write is acknowledged once it is fsynced.
  interval,  // A write is acknowledged once the operating system has it, and fsynced within the sync interval.
};

enum class Durability : std::uint8_t {
  configured,  // As the node's SyncMode says.
  fsynced,     // Whatever it says. For any reply that lets another copy be dropped.
};

}  // namespace kindred
