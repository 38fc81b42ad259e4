#include "cli/bench/report.h"
#include "cli/chat/session.h"
#include "cli/commands.h"
#include "tools/bench/chat.h"

namespace kindred {

void add_bench_archive(Commands& commands) {
  const auto run = [](client::Client& client, const Arguments& arguments) -> Outcome {
    return print_timings(arguments, time_archives(client, bucket_of(arguments), arguments.count("--messages"),
                                                  arguments.count("--rounds")));
  };
  commands.push_back(
      {"bench archive",
       "Time pages and totals of a large message archive, against one of 1,000 messages",
       "kindred bench archive --messages 1000000",
       {bounded_option("--messages", "The size of the large archive", OptionKind::count, "1000000", "1000"),
        bounded_option("--rounds", "How often each is timed", OptionKind::count, "500", "1"),
        {"--bucket", "It keeps the archives for the next run", OptionKind::text, "bench_archive"},
        {"--type", "The bucket's type", OptionKind::text, std::string(kDefaultType)}},
       with_client(run, true)});
}

}  // namespace kindred
