#include "server/fork.h"

#include <future>

#include "base/text.h"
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
  Settings settings = view.settings->all();
  std::erase_if(settings.entries, [](const auto& entry) { return entry.first.at(0) == "replication"; });
  for (const std::string& name : delivery::destination_names(*view.settings)) {
    if (delivery::mode_of(*view.settings, name) == delivery::Mode::removing) continue;
    Setting& mode = settings.entries[delivery::mode_setting(name)];
    mode = {mode.stamp + 1, std::string(delivery::name_of(delivery::Mode::paused))};
  }
  // So that restoring one of the original's snapshots still asks before it revives deleted keys.
  const std::string original = std::to_string(static_cast<std::uint64_t>(view.config->cluster));
  settings.entries[{"inherited-mark", original}] = {removal_mark(view), ""};
  return settings;
}

Status commit_fork(RealHost& host, NodeRecords& records, const Fork& fork, const std::string& folder) {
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

Result<ForkedMember> fork_locked_folder(const std::string& folder, const Fork& fork, bool force) {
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
    if (Status committed = commit_fork(host, records, fork, folder); !committed) return committed.error();
  }
  const ClusterConfig& config = *records.config();
  return ForkedMember{config.cluster, *config.member(records.identity().id)};
}

}  // namespace

Result<ForkedMember> fork_data_folder(const std::string& folder, const Fork& fork, bool force) {
  const Result<FolderLock> lock = FolderLock::acquire(folder);
  if (!lock) return lock.error();
  Result<ForkedMember> forked = fork_locked_folder(folder, fork, force);
  if (forked) return forked;
  return Error{forked.error().code, fmt::format("cannot fork {}: {}", folder, forked.error().message)};
}

}  // namespace kindred
