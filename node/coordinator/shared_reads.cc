#include "node/coordinator/shared_reads.h"

#include <algorithm>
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
  auto answered = [this, hash, readers = std::exchange(queue.waiting, {}),
                   deadline = queue.deadline](Result<ReadResult> result) mutable {
    const bool hot = readers.size() >= kHot;
    share(queues_.at(hash).request, deadline, std::move(readers), std::move(result));
    if (!hot) return fetch_for_waiting(hash);
    shard_.loop.after(kGathering, [this, hash] { fetch_for_waiting(hash); });
  };
  fetch(context_, queue.request.key, queue.request.quorum, queue.deadline, std::move(answered));
}

// Each reader gets a copy. So a large object goes to a few readers in each turn of the loop, and once memory is short
// the rest fetch it for themselves, which waits for room.
void SharedReads::share(const ReadRequest& request, Instant deadline, std::vector<Callback<ReadResult>> readers,
                        Result<ReadResult> result) {
  const std::size_t bytes = result ? result->object.size() : 0;
  const std::size_t at_once =
      bytes <= kUncountedReplyBytes ? readers.size() : shard_.reply_memory->allowance(1) / bytes;
  const std::size_t count = std::clamp<std::size_t>(at_once, 1, readers.size());
  for (std::size_t index = 0; index + 1 < count; ++index) readers[index](result);
  if (count == readers.size()) return readers.back()(std::move(result));
  readers[count - 1](result);
  readers.erase(readers.begin(), readers.begin() + static_cast<std::ptrdiff_t>(count));
  if (at_once == 0) {
    for (Callback<ReadResult>& reader : readers)
      fetch(context_, request.key, request.quorum, deadline, std::move(reader));
    return;
  }
  shard_.loop.post([this, request, deadline, readers = std::move(readers), result = std::move(result)]() mutable {
    share(request, deadline, std::move(readers), std::move(result));
  });
}

}  // namespace kindred
