#include "cli/bench/report.h"
#include "cli/chat/session.h"
#include "cli/commands.h"
#include "tools/bench/chat.h"

namespace kindred {
namespace {

Outcome bench_history(client::Client& client, const Arguments& arguments) {
  const HistoryWorkload workload{arguments.text("--type"), arguments.given("--reuse"), arguments.count("--deleted"),
                                 arguments.duration("--span"), arguments.count("--rounds")};
  if (Status type = ensure_history_type(arguments, workload.type); !type) return type;
  return print_timings(arguments, time_history(client, workload));
}

}  // namespace

void add_bench_history(Commands& commands) {
  commands.push_back({"bench history",
                      "Time the latest 50 messages of a channel that had many deleted, against a clean one",
                      "kindred bench history --deleted 1000000\nkindred bench history --reuse",
                      {{"--deleted", "How many messages to post and delete first", OptionKind::count, "1000000"},
                       {"--span", "The time that their ids are spread over", OptionKind::duration, "365d"},
                       {"--reuse", "Only time the channels of an earlier run", OptionKind::flag},
                       bounded_option("--rounds", "How often each is timed", OptionKind::count, "500", "1"),
                       {"--type", "The bucket type, which is created if need be", OptionKind::text, "bench_history"}},
                      with_client(bench_history, true)});
}

}  // namespace kindred
