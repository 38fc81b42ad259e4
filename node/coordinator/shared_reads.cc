#include "node/coordinator/shared_reads.h"

#include <utility>

namespace kindred {
namespace {

// A key is hot once this many reads have shared a fetch. Its next fetch then waits a moment for more.
constexpr std::size_t kHot = 4;
constexpr Duration kGathering = std::chrono::milliseconds(1);

}  // namespace

void SharedReads::read(ReadRequest request, Callback<ReadResult> done) {
  const std::uint64_t hash = hash_of(request.key);
  const Instant deadline = shard_.loop.now() + request.timeout;
  const auto [entry, first] = queues_.try_emplace(hash);
  Queue& queue = entry->second;
  if (first) {
    queue.request = std::move(request);
  } else if (request.key != queue.request.key || request.quorum != queue.request.quorum ||
             request.timeout != queue.request.timeout) {
    return fetch(context_, std::move(request.key), request.quorum, deadline, std::move(done));
  }
  if (queue.waiting.empty()) queue.deadline = deadline;
  queue.waiting.push_back(std::move(done));
  if (first) fetch_for_waiting(hash);
}

void SharedReads::fetch_for_waiting(std::uint64_t hash) {
  Queue& queue = queues_.at(hash);
  if (queue.waiting.empty()) {
    queues_.erase(hash);
    return;
  }
  auto share = [this, hash, readers = std::exchange(queue.waiting, {})](Result<ReadResult> result) {
    for (std::size_t index = 0; index + 1 < readers.size(); ++index) readers[index](result);
    readers.back()(std::move(result));
    if (readers.size() < kHot) return fetch_for_waiting(hash);
    shard_.loop.after(kGathering, [this, hash] { fetch_for_waiting(hash); });
  };
  fetch(context_, queue.request.key, queue.request.quorum, queue.deadline, std::move(share));
}

}  // namespace kindred
