#pragma once

#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "node/monitor/traffic.h"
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

// The requests that one shard has counted, or several together. The arrays are indexed by Traffic::Measure.
struct TrafficTotals {
  std::array<Histogram, Traffic::kMeasures> last_minute;
  std::array<Histogram, Traffic::kMeasures> since_start;
  std::uint64_t pb_connections = 0;

  void add(const TrafficTotals& other);
};

// Call it on the shard's loop.
[[nodiscard]] TrafficTotals traffic_totals(Shard& shard);

// The memory that this process has in use.
[[nodiscard]] std::uint64_t resident_bytes();

}  // namespace kindred::http
