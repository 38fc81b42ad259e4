#pragma once

#include <cstdint>

#include "node/runtime/files.h"
#include "node/runtime/log.h"
#include "node/runtime/loop.h"

namespace kindred {

class Transport;

// Everything that a node takes from the machine that it runs on. It outlives the node.
class Host {
 public:
  virtual ~Host() = default;

  // The host has as many threads for loops as NodeOptions::loops, and shard number i runs on the one numbered i modulo
  // that. No loop runs until Node::open() has returned.
  virtual Loop& loop(std::size_t shard) = 0;

  virtual Transport& transport(std::size_t loop) = 0;
  virtual Log& log() = 0;

  // All of the node's files go through this. These two may be used from any thread.
  virtual Files& files() = 0;
  [[nodiscard]] virtual std::uint64_t free_disk_bytes() = 0;

  // Asks to be stopped, destroyed and opened again with the same options, some time after this call returns.
  virtual void restart() = 0;
};

}  // namespace kindred
