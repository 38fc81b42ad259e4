#pragma once

#include <cstdint>
#include <string>

#include "base/size.h"

namespace kindred {

struct HostOptions {
  std::string data_dir = ".";
  std::uint64_t max_frame_bytes = 256 * kMiB;   // A peer that sends more is disconnected.
  std::uint64_t max_queued_bytes = 256 * kMiB;  // Frames that wait for their connections.
  std::uint64_t max_inbound_connections = 4096;
  std::size_t loops = 1;
};

}  // namespace kindred
