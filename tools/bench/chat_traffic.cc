#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <random>
#include <thread>

#include "base/thread_pool.h"
#include "client/login.h"
#include "tools/bench/chat.h"

namespace kindred {
namespace {

using Player = SocialGraph::Player;

constexpr std::uint64_t kDefaultRate = 500;

// The three kinds of request. No roster or mailbox is ever full, so a refusal is always a failure.
class ChatTraffic {
 public:
  ChatTraffic(client::Client& client, const SocialGraph& graph, const BucketId& prefix)
      : graph_(graph),
        rosters_(client, {prefix.type, prefix.name + "_rosters"}, {.max_contacts = SIZE_MAX}),
        privacy_(client, {prefix.type, prefix.name + "_privacy"}),
        offline_(client, {prefix.type, prefix.name + "_offline"}, {.quota = SIZE_MAX}) {}

  Status create_privacy_bucket() { return privacy_.documents().create_bucket(); }

  // Replaces what an earlier run left.
  Status copy_roster(const Player& player) {
    const auto replace = [&](chat::Document& document, WallTime /*now*/) -> Status {
      auto original = chat::decode(chat::kRosterFormat, player.roster);
      if (!original) return original.error();
      document = *std::move(original);
      return Ok{};
    };
    return rosters_.documents().update(player.key, client::IfUnread::fail, replace);
  }

  Status log_in(std::mt19937_64& random) {
    const Player& player = anybody(random);
    const auto login = client::load_login(player.key, rosters_, privacy_, offline_);
    if (!login) return login.error();
    std::vector<std::string> ids;
    for (const chat::OfflineMessage& message : login->messages) ids.push_back(message.id);
    return ids.empty() ? Ok{} : offline_.acknowledge(player.key, ids);
  }

  // To a friend of a friend, as most are.
  Status invite(std::mt19937_64& random) {
    const Player& from = anybody(random);
    const Player* to = &friend_of(friend_of(from, random), random);
    if (to == &from) to = &anybody(random);
    const auto sent = rosters_.apply(from.key, to->jid, chat::Direction::sent, chat::Stanza::subscribe);
    const auto received = sent ? rosters_.invite(to->key, from.jid) : sent;
    return received ? Status(Ok{}) : received.error();
  }

  Status send(std::mt19937_64& random) {
    const Player& from = anybody(random);
    const Player& to = friend_of(from, random);
    const auto verdict = privacy_.check(to.key, {to.jid, from.jid}, rosters_);
    if (!verdict) return verdict.error();
    const auto id = offline_.append(to.key, {from.jid, "<message type='chat'><body>duo?</body></message>"});
    return id ? Status(Ok{}) : id.error();
  }

 private:
  const Player& anybody(std::mt19937_64& random) const { return graph_.players[random() % graph_.players.size()]; }
  const Player& friend_of(const Player& player, std::mt19937_64& random) const {
    return player.friends.empty() ? anybody(random) : graph_.players[player.friends[random() % player.friends.size()]];
  }

  const SocialGraph& graph_;
  client::RosterStore rosters_;
  client::PrivacyStore privacy_;
  client::OfflineStore offline_;
};

struct Replay {
  std::vector<Operation> kinds = {{"logins"}, {"invitations"}, {"messages"}};
  std::size_t errors = 0;
  std::string first_error;
};

// Request n is due n / rate after the start and is timed from then, so a stall counts against all that it held up.
Replay replay(ChatTraffic& traffic, std::uint64_t rate, Duration duration, std::size_t threads) {
  constexpr std::array kActions = {&ChatTraffic::log_in, &ChatTraffic::invite, &ChatTraffic::send};
  constexpr std::array<std::size_t, 10> kMix = {0, 2, 2, 0, 2, 1, 2, 0, 2, 2};
  Replay result;
  std::mutex mutex;
  std::atomic<std::uint64_t> next = 0;
  const Instant start = client::from_now();
  const auto work = [&](std::size_t seed) -> Status {
    std::mt19937_64 random(seed);
    for (;;) {
      const std::uint64_t number = next++;
      const Instant due = start + Duration(number * std::micro::den / rate);
      if (due >= start + duration) return Ok{};
      std::this_thread::sleep_until(due);
      const std::size_t kind = kMix[number % kMix.size()];
      const Status done = (traffic.*kActions[kind])(random);
      const Duration taken = client::from_now() - due;
      const std::lock_guard lock(mutex);
      if (done) result.kinds[kind].times.add(taken);
      if (!done && result.errors++ == 0) result.first_error = done.error().message;
      if (!done && client::from_now() >= start + duration) return Ok{};  // Or a dead cluster would never end the run.
    }
  };
  std::ignore = parallel_for(threads, threads, work);  // Failures are counted in the result.
  return result;
}

}  // namespace

Result<Timings> time_chat_traffic(client::Client& client, const SocialGraph& graph, const ChatWorkload& workload) {
  ChatTraffic traffic(client, graph, workload.prefix);
  if (Status created = traffic.create_privacy_bucket(); !created) return created.error();

  fmt::print(stderr, "Copying {} rosters...\n", graph.players.size());
  const auto copy = [&](std::size_t number) { return traffic.copy_roster(graph.players[number]); };
  if (Status first = copy(0); !first) return first.error();  // Alone, so that the bucket is set up while it is empty.
  if (Status copied = parallel_for(graph.players.size(), kSetUpThreads, copy); !copied) return copied.error();

  const std::uint64_t rate = workload.rate > 0 ? workload.rate : kDefaultRate;
  const Replay result = replay(traffic, rate, workload.duration, workload.threads);
  Timings timings{result.kinds,
                  {{"players", graph.players.size()},
                   {"friendships", graph.friendships},
                   {"rate", rate},
                   {"errors", result.errors}}};
  if (result.errors > 0) {
    timings.outcome = Error{ErrorCode::unavailable,
                            fmt::format("{} requests failed; the first: {}", result.errors, result.first_error)};
  }
  return timings;
}

}  // namespace kindred
