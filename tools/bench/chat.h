#pragma once

#include "client/client.h"
#include "tools/bench/social_graph.h"
#include "tools/bench/timing.h"

// The benchmarks of the chat stores. Each is defined in a file of its own.
namespace kindred {

// How many requests are under way at once while a benchmark writes its data.
inline constexpr std::size_t kSetUpThreads = 32;

// Times the loading of a roster of 300 friends, alone and with three siblings. It overwrites keys of the bucket.
Result<Timings> time_rosters(client::Client& client, const BucketId& bucket, std::size_t rounds);

struct HistoryWorkload {
  std::string type;    // A bucket type for channel history, which exists.
  bool reuse = false;  // Time the channels of an earlier run, and post nothing.
  std::size_t deleted = 0;
  Duration span{};  // The time that the messages' ids are spread over.
  std::size_t rounds = 1;
};

// Times the latest page of a channel that had many messages deleted, against that of a clean one.
Result<Timings> time_history(client::Client& client, const HistoryWorkload& workload);

// Times pages of an archive of that many messages against those of a small one, and checks their totals. It fills the
// archives unless an earlier run has.
Result<Timings> time_archives(client::Client& client, const BucketId& bucket, std::size_t messages, std::size_t rounds);

struct ChatWorkload {
  BucketId prefix;         // Of the benchmark's own buckets.
  std::uint64_t rate = 0;  // Requests a second, or zero for 500.
  Duration duration{};
  std::size_t threads = 1;
};

// Copies the graph's rosters, and replays logins, invitations and messages among its players at a fixed rate.
Result<Timings> time_chat_traffic(client::Client& client, const SocialGraph& graph, const ChatWorkload& workload);

}  // namespace kindred
