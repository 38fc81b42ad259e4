#include "node/cluster/fork.h"

#include <filesystem>
#include <future>

#include "base/text.h"
#include "cli/commands.h"
#include "delivery/destination.h"
#include "host/folder_lock.h"
#include "host/real_host.h"
#include "mdc_repl/replication/removal_marks.h"
#include "node/cluster/cluster_state.h"
#include "node/view/addresses.h"
#include "server/data_folder.h"

namespace kindred {
namespace {

// The settings without anything that would reach the original's backup cluster or receivers.
Settings without_outside_effects(const ClusterView& view) {
  Settings settings = *view.settings;
  std::erase_if(settings.entries, [](const auto& entry) { return entry.first.at(0) == "replication"; });
  for (const std::string& name : delivery::destination_names(settings)) {
    if (delivery::mode_of(settings, name) == delivery::Mode::removing) continue;
    Setting& mode = settings.entries[delivery::mode_setting(name)];
    mode = {mode.stamp + 1, std::string(delivery::name_of(delivery::Mode::paused))};
  }
  // So that restoring one of the original's snapshots still asks before it revives deleted keys.
  const std::string original = std::to_string(static_cast<std::uint64_t>(view.config->cluster));
  settings.entries[{"inherited-mark", original}] = {replication::removal_mark(view), ""};
  return settings;
}

Status commit(RealHost& host, NodeRecords& records, const Fork& fork, const std::string& folder) {
  std::promise<Status> outcome;
  host.loop(0).post([&] {
    const Status forked = fork_records(records, fork, without_outside_effects(ClusterState::first_view(records)));
    if (!forked) return outcome.set_value(forked);
    Identity identity = records.identity();
    identity.folder_id = folder_id(folder);
    records.set_identity(std::move(identity));
    records.when_durable([&outcome](const Status& status) { outcome.set_value(status); });
  });
  host.start();
  Status status = outcome.get_future().get();
  host.stop();
  return status;
}

void print_outcome(const NodeRecords& records, const std::string& folder) {
  const ClusterConfig& config = *records.config();
  const Member& self = *config.member(records.identity().id);
  fmt::print(
      "{} now holds {} of cluster {}, whose id is {:016x}. Every folder of that cluster must show this id.\n"
      "It has no replication links, and its delivery destinations are paused.\n"
      "Start it with --cluster {} --peer {}\n",
      folder, self.name, config.name, static_cast<std::uint64_t>(config.cluster), config.name, self.address);
}

Status fork_folder(const std::string& folder, const Fork& fork, bool force) {
  const std::unique_ptr<Log> log = make_stderr_log("fork", LogLevel::error);
  RealHost host(HostOptions{.data_dir = folder}, *log, [] {});
  const Result<std::unique_ptr<NodeRecords>> opened = NodeRecords::open_existing(host, folder);
  if (!opened) return opened.error();
  NodeRecords& records = **opened;
  const ClusterView view = ClusterState::first_view(records);
  if (view.config->member(view.self) == nullptr) {
    return Error{ErrorCode::conflict, "it is not the folder of a cluster's member; copy one that is"};
  }
  if (!records.identity().forked_from || !is_outcome_of(fork, view)) {
    if (!force && records.identity().folder_id == folder_id(folder) && !is_move_unconfirmed(*view.settings)) {
      return Error{ErrorCode::conflict, fmt::format("it looks like the very folder that serves cluster {}, and not a "
                                                    "copy; add --force to take it out of that cluster for good",
                                                    quote(view.config->name))};
    }
    if (Status committed = commit(host, records, fork, folder); !committed) return committed;
  }
  print_outcome(records, folder);
  return Ok{};
}

Outcome run_fork(const Arguments& arguments) {
  const std::string& folder = arguments.text("--data-dir");
  if (const Status name = check_name("--cluster", arguments.text("--cluster")); !name) {
    return WrongUsage{name.error().message};
  }
  const Result<std::vector<Founder>> members = parse_founders(arguments.text("--members"));
  if (!members) return WrongUsage{members.error().message};
  if (std::error_code error; !std::filesystem::is_directory(folder, error)) {
    return Error{ErrorCode::not_found, "there is no folder " + quote(folder) + "; give the copy in --data-dir"};
  }
  const Result<FolderLock> lock = FolderLock::acquire(folder);
  if (!lock) return lock.error();
  const Status forked = fork_folder(folder, {arguments.text("--cluster"), *members}, arguments.given("--force"));
  if (forked) return Ok{};
  return Error{forked.error().code, fmt::format("cannot fork {}: {}", folder, forked.error().message)};
}

}  // namespace

void add_fork(Commands& commands) {
  commands.push_back(
      {.name = "cluster fork",
       .summary = "Make a copied data folder part of a new, separate cluster; run it on each copy",
       .example = "kindred cluster fork --data-dir /var/lib/kindred --cluster staging "
                  "--members n1=10.9.0.1:8187,n2=10.9.0.2:8187",
       .options = {{.name = "--data-dir", .help = "The copy, which no node may be using", .required = true},
                   {.name = "--cluster", .help = "The new cluster's name", .required = true},
                   {.name = "--members",
                    .help = "Every member's new peer address, the same for each copy: NAME=HOST:PORT,...",
                    .required = true},
                   {"--force", "Go ahead even if the folder seems to be the original", OptionKind::flag}},
       .run = run_fork,
       .asks_a_node = false});
}

}  // namespace kindred
