#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "node/runtime/log.h"
#include "node/runtime/loop.h"

namespace leveldb {
class Env;
}

namespace kindred {

// Carries frames between peer addresses (HOST:PORT), whole or not at all. It may lose, delay and repeat them.
// It is used on the first shard's loop only.
class Transport {
 public:
  virtual ~Transport() = default;

  // Never blocks. A frame for an address that is not connected yet may wait for the connection or be dropped.
  virtual void send(const std::string& address, std::string frame) = 0;

  // Frees the connection to `address` and drops what waits for it. A later send() connects again.
  virtual void disconnect(const std::string& address) = 0;

  virtual void on_frame(std::function<void(std::string_view frame)> receive) = 0;
};

// Everything that a node takes from the machine that it runs on. It outlives the node.
class Host {
 public:
  virtual ~Host() = default;

  // Made on first use, which is while the node opens. No loop runs until Node::open() has returned.
  virtual Loop& loop(std::size_t shard) = 0;

  virtual Transport& transport() = 0;
  virtual Log& log() = 0;

  // All of the node's files go through this. These two may be used from any thread.
  virtual leveldb::Env& files() = 0;
  [[nodiscard]] virtual std::uint64_t free_disk_bytes() = 0;

  // Asks to be stopped, destroyed and opened again with the same options, some time after this call returns.
  virtual void restart() = 0;
};

}  // namespace kindred
