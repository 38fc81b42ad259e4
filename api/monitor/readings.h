#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "node/node.h"
#include "node/runtime/async.h"
#include "node/shard.h"

namespace kindred::http {

// Calls `read` on each shard's own loop, so that what shards count needs no lock. It is used on the first shard's
// loop, and `done` is called there.
template <typename T>
void read_each_shard(Node& node, T (*read)(Shard&), std::function<void(const std::vector<T>&)> done) {
  Loop& home = node.shard(0).context().loop;
  const auto visit = [&node, &home, read](std::size_t index, Callback<T> reply) {
    node.shard(index).context().loop.post(
        [&shard = node.shard(index), &home, read, reply = std::move(reply)]() mutable {
          home.post([reading = read(shard), reply = std::exchange(reply, nullptr)] { reply(reading); });
        });
  };
  gather<T>(node.shard_count(), visit, [done = std::move(done)](std::vector<Result<T>> results) {
    std::vector<T> readings;
    for (Result<T>& result : results) readings.push_back(*std::move(result));
    done(readings);
  });
}

// The memory that this process has in use.
[[nodiscard]] std::uint64_t resident_bytes();

}  // namespace kindred::http
