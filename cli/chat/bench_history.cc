#include <fmt/core.h>

#include "cli/chat/commands.h"
#include "cli/chat/session.h"
#include "cli/chat/timing.h"
#include "client/history_store.h"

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
    if (Status kept = for_each_at_once(kKept, [&](std::size_t number) { return post(channel, number); }); !kept) {
      return kept;
    }
  }
  fmt::print(stderr, "Posting and deleting {} messages...\n", deleted);
  return for_each_at_once(deleted, [&](std::size_t number) {
    const Status posted = post("purged", kKept + number);
    return posted ? store.remove("purged", id_of(kKept + number)) : posted;
  });
}

Outcome bench_history(client::Client& client, const Arguments& arguments) {
  if (Status type = ensure_history_type(arguments, arguments.text("--type")); !type) return type;
  client::HistoryStore store(client, {.type = arguments.text("--type")});
  if (!arguments.given("--reuse")) {
    if (Status filled = fill_channels(store, arguments.count("--deleted"), arguments.duration("--span")); !filled) {
      return filled;
    }
  }
  const auto latest = [&](const std::string& channel) -> Status {
    const auto page = store.latest(channel, kPage);
    if (!page) return page.error();
    if (page->size() == kPage) return Ok{};
    return Error{ErrorCode::not_found, "channel " + channel + " is not filled; run this once without --reuse"};
  };
  std::vector<Contender> contenders = {{"clean", [&] { return latest("clean"); }},
                                       {"purged", [&] { return latest("purged"); }}};
  if (Status timed = time_in_turns(contenders, arguments.count("--rounds")); !timed) return timed;
  return print_times(arguments, contenders, {{"ratio", slowdown(contenders[1], contenders[0])}});
}

}  // namespace

void add_bench_history(Commands& commands) {
  commands.push_back({"bench history",
                      "Time the latest 50 messages of a channel that had many deleted, against a clean one",
                      "kindred bench history --deleted 1000000\nkindred bench history --reuse",
                      {{"--deleted", "How many messages to post and delete first", OptionKind::count, "1000000"},
                       {"--span", "The time that their ids are spread over", OptionKind::duration, "365d"},
                       {"--reuse", "Only time the channels of an earlier run", OptionKind::flag},
                       {.name = "--rounds",
                        .help = "How often each is timed",
                        .kind = OptionKind::count,
                        .fallback = "500",
                        .least = "1"},
                       {"--type", "The bucket type, which is created if need be", OptionKind::text, "bench_history"}},
                      with_client(bench_history, true)});
}

}  // namespace kindred
