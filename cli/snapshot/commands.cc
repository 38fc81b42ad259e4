#include "cli/commands.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/snapshot/bulk_api.h"
#include "cli/snapshot/restore.h"
#include "cli/snapshot/verified.h"
#include "cli/table.h"
#include "mdc_repl/snapshot/pruning.h"
#include "mdc_repl/snapshot/writer.h"

namespace kindred::snapshot {
namespace {

Json::Object summary_of(const std::string& path, const Manifest& manifest) {
  Json::Object summary = manifest.summary();
  summary.emplace_back("path", path);
  summary.emplace_back("kept", !why_kept(path).empty());
  return summary;
}

std::string contents_of(const Manifest& manifest) {
  return fmt::format("{} and {} of cluster {} in {}", counted(manifest.objects, "key"),
                     counted(manifest.tombstones, "tombstone"), quote(manifest.cluster), format_size(manifest.bytes()));
}

std::string note_on(const std::string& path, const Manifest& manifest) {
  std::vector<std::string> notes;
  if (!manifest.absent_members.empty())
    notes.push_back(printable(fmt::format("taken without {}", fmt::join(manifest.absent_members, ","))));
  if (manifest.partial) notes.emplace_back("partial");
  if (manifest.behind) notes.emplace_back("behind its source");
  if (manifest.lost > 0) notes.push_back(counted(manifest.lost, "key") + " with a lost value");
  if (const std::string why = why_kept(path); !why.empty()) notes.push_back("kept: " + why);
  return fmt::format("{}", fmt::join(notes, "; "));
}

void report_pruning(const Pruning& pruning) {
  for (const std::string& path : pruning.deleted) fmt::print(stderr, "Pruned {}\n", path);
  for (const auto& [path, reason] : pruning.spared) {
    fmt::print(stderr, "warning: not pruning {}: {}. Delete that folder when it is no longer needed.\n", path, reason);
  }
}

Status save_into(const std::string& folder, const std::string& id, const Arguments& arguments) {
  Writer writer(folder, id, arguments.given("--behind"));
  Progress progress("Saved");
  const Result<Gaps> gaps = save(BulkApi(arguments), writer, [&] { progress.count_key(); });
  if (!gaps) return gaps.error();
  warn_of(*gaps);
  return Ok{};
}

Outcome create(const Arguments& arguments) {
  if (arguments.text("DIR").find("://") != std::string::npos) {
    return WrongUsage{quote(arguments.text("DIR")) +
                      " is a URL, and DIR must be a folder; save into one, and copy the snapshot from there"};
  }
  Result<SnapshotFolder> folder = SnapshotFolder::lock(arguments.text("DIR"));
  if (!folder) return folder.error();
  const Result<std::string> id = folder->begin(host_time());
  if (!id) return id.error();
  const Status saved = save_into(folder->unfinished_path(*id), *id, arguments);
  const Result<Verified> verified = saved ? open_verified(folder->unfinished_path(*id)) : saved.error();
  const Result<std::string> path = verified ? folder->publish(*id) : verified.error();
  if (!path) {
    const Status cleared = folder->clear_unfinished();
    if (!cleared) fmt::print(stderr, "{}\n", cleared.error().message);
    return Error{path.error().code, "no snapshot was made: " + path.error().message};
  }

  const Manifest& manifest = verified->reader.manifest();
  fmt::print(stderr, "Saved and verified {}.\n", contents_of(manifest));
  const Result<Pruning> pruned =
      arguments.given("--keep") ? prune(*folder, verified->reader, arguments.count("--keep")) : Pruning{};
  if (pruned) report_pruning(*pruned);
  const Status printed =
      print_answer(arguments, Json(summary_of(*path, manifest)), [&](const Json&) { fmt::print("{}\n", *path); });
  if (!pruned) return pruned.error();
  if (!printed || manifest.lost == 0) return printed;
  const Result<Reader> published = Reader::open(*path);
  const Status named = published ? warn_of_lost_values(*published) : published.error();
  return named ? partial_for_lost_values("the snapshot", manifest.lost) : named.error();
}

Outcome list(const Arguments& arguments) {
  const Result<std::vector<ListedSnapshot>> found = list_snapshots(arguments.text("DIR"));
  if (!found) return found.error();
  Json::Array summaries;
  Table table({"PATH", "CLUSTER", "KEYS", "SIZE", "NOTE"});
  for (const auto& [path, manifest] : *found) {
    if (!manifest) {
      fmt::print(stderr, "warning: {}\n", manifest.error().message);
      continue;
    }
    summaries.emplace_back(summary_of(path, *manifest));
    table.add({path, printable(manifest->cluster), std::to_string(manifest->objects), format_size(manifest->bytes()),
               note_on(path, *manifest)});
  }
  return print_answer(arguments, Json(summaries), [&](const Json&) {
    summaries.empty() ? fmt::print(stderr, "There is no snapshot in {}.\n", arguments.text("DIR")) : table.print();
  });
}

Outcome verify(const Arguments& arguments) {
  const std::string& path = arguments.text("PATH");
  const Result<Verified> verified = open_verified(path);
  if (!verified) return verified.error();
  const Manifest& manifest = verified->reader.manifest();
  warn_of(manifest.gaps());
  if (const Status named = warn_of_lost_values(verified->reader); !named) return named.error();
  return print_answer(arguments, Json(summary_of(path, manifest)),
                      [&](const Json&) { fmt::print("{} is sound: {}.\n", path, contents_of(manifest)); });
}

}  // namespace
}  // namespace kindred::snapshot

namespace kindred {

void add_snapshot(Commands& commands) {
  const Option folder{"DIR", "A folder of snapshots"};
  const Option path{"PATH", "One snapshot, as `snapshot create` printed it"};
  const Option keep{.name = "--keep",
                    .help = "Once the new one is verified, delete the cluster's older ones but this many",
                    .kind = OptionKind::count,
                    .least = "1"};
  const Option behind{"--behind", "Note that the cluster lags its source, so this displaces no complete snapshot",
                      OptionKind::flag};
  const std::vector<Option> restore_options{
      {"PATH", "One snapshot, or a folder of one cluster's snapshots, which stands for the latest"},
      {"--rewind", "Put keys back as they were, over later writes and deletes", OptionKind::flag},
      {"--revive-deleted", "Merge even though keys whose tombstones are gone may come back", OptionKind::flag},
      {"--type", "Only this bucket type"},
      {"--bucket", "Only this bucket"},
      {"--key", "Only this key of the bucket"},
      {"--dry-run", "Say what would change, and write nothing", OptionKind::flag}};
  const std::string example = "kindred snapshot create backups --keep 7";
  commands.insert(commands.end(),
                  {{"snapshot", "Back up a running cluster, and restore it", example},
                   {"snapshot create",
                    "Save every object in a new folder inside DIR",
                    example,
                    {folder, keep, behind},
                    snapshot::create},
                   {"snapshot list",
                    "List the snapshots in DIR, oldest first",
                    "kindred snapshot list backups",
                    {folder},
                    snapshot::list},
                   {"snapshot verify",
                    "Check every byte of a snapshot",
                    "kindred snapshot verify backups/20261225T030000.000Z",
                    {path},
                    snapshot::verify},
                   {"snapshot restore", "Merge a snapshot into a cluster, or rewind to it",
                    "kindred snapshot restore backups/20261225T030000.000Z\n"
                    "kindred snapshot restore backups/20261225T030000.000Z --rewind --bucket NA1_roster --dry-run",
                    restore_options, snapshot::run_restore}});
}

}  // namespace kindred
