#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/config_file.h"
#include "cli/dev_cluster.h"
#include "cli/links.h"
#include "cli/serve_options.h"
#include "cli/table.h"
#include "server/shards.h"

namespace kindred {
namespace {

constexpr unsigned kFirstPbPort = 8087;
constexpr unsigned kBackupPortOffset = 1000;
constexpr const char* kClusterName = "dev";
constexpr const char* kBackupName = "backup";
constexpr const char* kLinkName = "backup";

// As one would paste it into a shell.
std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    for (const char c : word) {
      if (std::string_view(" \t'\"\\$`&|;<>()*?[]{}#!~").find(c) != std::string_view::npos) line += '\\';
      line += c;
    }
  }
  return line;
}

void print_members(const DevCluster& cluster, const DevCluster& backup) {
  TextTable table({"NODE", "PID", "PROTOBUF", "HTTP", "PEER", "LOG"});
  for (const DevCluster* each : {&cluster, &backup}) {
    for (const DevCluster::Member& member : each->members()) {
      table.add({member.name, std::to_string(member.pid), member.pb.text(), member.http.text(), member.peer.text(),
                 member.log_path});
    }
  }
  table.print();
}

void print_suggestions(const DevCluster& cluster, const DevCluster& backup) {
  const DevCluster::Member& first = cluster.members().front();
  std::string from_backup;
  if (!backup.members().empty()) {
    from_backup = fmt::format("  curl {}/buckets/greetings/keys/first    # from the backup cluster\n",
                              backup.members().front().http.text());
  }
  fmt::print(R"(
The cluster is ready. In another terminal, try:

  {0} status --node {1}
  curl -X PUT -H 'Content-Type: text/plain' -d hello {1}/buckets/greetings/keys/first
  curl {2}/buckets/greetings/keys/first
{3}  {0} roster invite sum1234 sum99@chat.example --bucket NA1_roster --node {1}
  {0} roster show sum1234 --bucket NA1_roster --node {2}

Ctrl-C stops it, and the data stays.
)",
             shell_line({first.command.front()}), first.http.text(), cluster.members().back().http.text(), from_backup);
}

// Nodes that end are not started again, so that one can be killed to see what happens.
Status watch(DevCluster& cluster, DevCluster& backup, const Signals& signals) {
  const auto stopped = [](const DevCluster::Member& member) { return member.pid == 0; };
  while (signals.wait().value_or(SIGCHLD) == SIGCHLD) {
    for (DevCluster* each : {&cluster, &backup}) {
      for (const DevCluster::Member* member : each->reap()) {
        fmt::print(stderr, "{} has stopped. To start it again:\n  {}\n", member->name, shell_line(member->command));
      }
    }
    if (std::ranges::all_of(cluster.members(), stopped) && std::ranges::all_of(backup.members(), stopped)) {
      return Error{ErrorCode::unavailable, "every node has stopped"};
    }
  }
  return Ok{};
}

// The link of an earlier run stays, unless its backup has been wiped and is another cluster now.
Status start_backup(const DevCluster& cluster, DevCluster& backup, const Signals& signals) {
  if (backup.members().empty()) return Ok{};
  if (Status status = backup.start(signals); !status) return status;
  const NodeApi node(cluster.members().front().http);
  const Address peer = backup.members().front().peer;
  Result<Json> linked = add_link(node, kLinkName, peer);
  if (!linked && node.json({.method = "DELETE", .target = link_path(kLinkName)}))
    linked = add_link(node, kLinkName, peer);
  if (linked) linked = pair_with(node, kBackupName);
  if (linked) linked = pair_with(NodeApi(backup.members().front().http), kClusterName);
  return linked ? Status(Ok{}) : linked.error();
}

Outcome run_dev(const Arguments& arguments) {
  const auto nodes = static_cast<std::uint32_t>(arguments.count("--nodes") + arguments.count("--backup-nodes"));
  std::vector<std::string> extra_flags;
  Arguments settings = arguments;
  if (Status read = add_environment_and_config_file(serve_flags(), settings); !read) return read;
  if (const auto config = arguments.find("--config")) extra_flags = {"--config", *config};
  if (!settings.given("--shards"))
    extra_flags.insert(extra_flags.end(), {"--shards", std::to_string(default_loops(nodes))});
  // Closing the terminal stops the cluster, unless it was started under nohup.
  const bool nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  const Signals signals = nohup ? Signals{SIGINT, SIGTERM, SIGCHLD} : Signals{SIGINT, SIGTERM, SIGCHLD, SIGHUP};
  const unsigned first_pb_port = kFirstPbPort + static_cast<unsigned>(arguments.count("--port-offset"));
  DevCluster cluster({.cluster = kClusterName,
                      .name_prefix = "n",
                      .size = static_cast<unsigned>(arguments.count("--nodes")),
                      .folder = arguments.text("--dir"),
                      .first_pb_port = first_pb_port,
                      .extra_flags = extra_flags});
  DevCluster backup({.cluster = kBackupName,
                     .name_prefix = "b",
                     .size = static_cast<unsigned>(arguments.count("--backup-nodes")),
                     .folder = arguments.text("--dir"),
                     .first_pb_port = first_pb_port + kBackupPortOffset,
                     .extra_flags = extra_flags,
                     .is_backup = true});
  if (const Status status = cluster.start(signals); !status) return status;
  if (const Status status = start_backup(cluster, backup, signals); !status) return status;
  print_members(cluster, backup);
  print_suggestions(cluster, backup);
  std::fflush(stdout);
  return watch(cluster, backup, signals);
}

}  // namespace

void add_dev(Commands& commands) {
  commands.push_back(
      {.name = "dev",
       .summary = "Run a cluster on this machine, in the foreground",
       .example = "kindred dev --nodes 5 --dir /tmp/five --port-offset 2000",
       .options = {bounded_option("--nodes", "How many nodes", OptionKind::count, "3", "1",
                                  std::to_string(DevCluster::kMaxNodes)),
                   bounded_option("--backup-nodes", "How many in a second cluster, to which the first replicates",
                                  OptionKind::count, "0", "0", std::to_string(DevCluster::kMaxNodes)),
                   {"--dir", "Where their data and logs are kept", OptionKind::text, "kindred-dev"},
                   bounded_option("--port-offset", "Added to every port", OptionKind::count, "0", "0", "56000"),
                   {"--config", "A TOML file of further settings for every node"}},
       .run = run_dev,
       .asks_a_node = false});
}

}  // namespace kindred
