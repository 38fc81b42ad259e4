#include <fmt/core.h>

#include "base/thread_pool.h"
#include "client/history_store.h"
#include "tools/bench/chat.h"

namespace kindred {
namespace {

constexpr std::size_t kPage = 50;
constexpr std::size_t kKept = 100;

// Both channels keep the same old messages. In one, all the deleted ones are newer, and so in the way of a reader.
Status fill_channels(client::HistoryStore& store, std::size_t deleted, Duration span) {
  const WallTime start = client::wall_clock() - span;
  const auto id_of = [&](std::size_t number) {
    const WallTime time = start + span / (kKept + deleted) * number;
    return chat::MessageId{static_cast<std::uint64_t>(chat::first_id_at(time)) + number};
  };
  const auto post = [&](const std::string& channel, std::size_t number) {
    return store.post_as(channel, id_of(number), "sum1234", "message number " + std::to_string(number));
  };
  for (const std::string channel : {"clean", "purged"}) {
    if (Status kept = parallel_for(kKept, kSetUpThreads, [&](std::size_t number) { return post(channel, number); });
        !kept) {
      return kept;
    }
  }
  fmt::print(stderr, "Posting and deleting {} messages...\n", deleted);
  return parallel_for(deleted, kSetUpThreads, [&](std::size_t number) {
    const Status posted = post("purged", kKept + number);
    return posted ? store.remove("purged", id_of(kKept + number)) : posted;
  });
}

}  // namespace

Result<Timings> time_history(client::Client& client, const HistoryWorkload& workload) {
  client::HistoryStore store(client, {.type = workload.type});
  if (!workload.reuse) {
    if (Status filled = fill_channels(store, workload.deleted, workload.span); !filled) return filled.error();
  }
  const auto latest = [&](const std::string& channel) -> Status {
    const auto page = store.latest(channel, kPage);
    if (!page) return page.error();
    if (page->size() == kPage) return Ok{};
    return Error{ErrorCode::not_found, "channel " + channel + " is not filled; run this once without --reuse"};
  };
  std::vector<Operation> operations = {{"clean", [&] { return latest("clean"); }},
                                       {"purged", [&] { return latest("purged"); }}};
  if (Status timed = time_in_turns(operations, workload.rounds); !timed) return timed.error();
  return Timings{operations, {{"ratio", slowdown(operations[1], operations[0])}}};
}

}  // namespace kindred
