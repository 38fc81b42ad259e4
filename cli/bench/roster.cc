#include "cli/bench/report.h"
#include "cli/chat/session.h"
#include "cli/commands.h"
#include "tools/bench/chat.h"

namespace kindred {
namespace {

Outcome bench_roster(client::Client& client, const Arguments& arguments) {
  const BucketId bucket{.name = arguments.text("--bucket")};
  return print_timings(arguments, time_rosters(client, bucket, arguments.count("--rounds")));
}

}  // namespace

void add_bench_roster(Commands& commands) {
  commands.push_back({"bench roster",
                      "Time the loading of a roster of 300 friends, alone and with three siblings",
                      "kindred bench roster --rounds 5000",
                      {bounded_option("--rounds", "How often each is timed", OptionKind::count, "3000", "1"),
                       {"--bucket", "Its keys are overwritten", OptionKind::text, "bench_roster"}},
                      with_client(bench_roster, true)});
}

}  // namespace kindred
