#include "cli/bench/snapshot.h"

#include "base/text.h"
#include "cli/bench/report.h"
#include "cli/chat/session.h"
#include "mdc_repl/snapshot/reader.h"
#include "node/service/lineage.h"
#include "tools/bench/chat.h"

namespace kindred {
namespace {

Status visit_snapshot(const std::string& path, const std::optional<std::string>& bucket, const ObjectVisitor& visit) {
  const auto reader = snapshot::Reader::open(path);
  if (!reader) return reader.error();
  return reader->for_each([&](const snapshot::Entry& entry) -> Status {
    if (!entry.live || (bucket && entry.key.bucket.name != *bucket)) return Ok{};
    auto object = entry.object();
    if (!object) return object.error();
    hide_erased_parts(*object);
    visit(entry.key.name, *object);
    return Ok{};
  });
}

}  // namespace

Outcome bench_snapshot(const Arguments& arguments) {
  if (arguments.given("--pb") || arguments.given("--redis")) return WrongUsage{"--snapshot takes only --node"};
  const std::string& path = arguments.text("--snapshot");
  const std::optional<std::string> bucket = arguments.find("--roster-bucket");
  const auto graph =
      build_social_graph([&](const ObjectVisitor& visit) { return visit_snapshot(path, bucket, visit); });
  if (!graph) return graph.error();
  if (graph->players.empty()) {
    return Error{ErrorCode::not_found, "snapshot " + quote(path) + " holds no roster with a contact" +
                                           (bucket ? " in bucket " + quote(*bucket) : "")};
  }
  auto options = client_options(arguments, true);
  if (!options) return options.error();
  client::Client client(*std::move(options));
  const ChatWorkload workload{bucket_of(arguments), arguments.count("--rate"), arguments.duration("--duration"),
                              arguments.count("--connections")};
  return print_timings(arguments, time_chat_traffic(client, *graph, workload));
}

}  // namespace kindred
