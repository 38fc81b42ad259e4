#include "cli/commands.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/snapshot/bulk_api.h"
#include "cli/snapshot/place_options.h"
#include "cli/snapshot/restore.h"
#include "cli/snapshot/verified.h"
#include "cli/table.h"
#include "mdc_repl/snapshot/pruning.h"

namespace kindred::snapshot {
namespace {

// For showing only, so a store that does not answer gives no reason.
std::string shown_reason_kept(const Repository& snapshot) {
  Result<std::string> why = why_kept(snapshot);
  return why ? *std::move(why) : "";
}

Json::Object summary_of(const Repository& snapshot, const Manifest& manifest) {
  Json::Object summary = manifest.summary();
  summary.emplace_back("path", snapshot.address());
  summary.emplace_back("encrypted", snapshot.cipher().has_key());
  summary.emplace_back("kept", !shown_reason_kept(snapshot).empty());
  return summary;
}

std::string contents_of(const Manifest& manifest) {
  return fmt::format("{} and {} of cluster {} in {}", counted(manifest.objects, "key"),
                     counted(manifest.tombstones, "tombstone"), quote(manifest.cluster), format_size(manifest.bytes));
}

std::string note_on(const Repository& snapshot, const Manifest& manifest) {
  std::vector<std::string> notes;
  if (!manifest.absent_members.empty())
    notes.push_back(printable(fmt::format("taken without {}", fmt::join(manifest.absent_members, ","))));
  if (manifest.partial) notes.emplace_back("partial");
  if (manifest.behind) notes.emplace_back("behind its source");
  if (manifest.lost > 0) notes.push_back(counted(manifest.lost, "key") + " with a lost value");
  if (const std::string why = shown_reason_kept(snapshot); !why.empty()) notes.push_back("kept: " + why);
  return fmt::format("{}", fmt::join(notes, "; "));
}

Status prune_and_collect(SnapshotFolder& folder, const Reader& newest, const Arguments& arguments) {
  if (arguments.given("--keep")) {
    const Result<Pruning> pruned = prune(folder, newest, {.keep = arguments.count("--keep")});
    if (!pruned) return pruned.error();
    report_pruning(*pruned);
  }
  if (const Status collected = folder.collect_garbage(); !collected) {
    fmt::print(stderr, "warning: {}\n", collected.error().message);
  }
  return Ok{};
}

Status tell_cluster(const BulkApi& api, const Repository& folder, const Catalog& newest, const Arguments& arguments) {
  BackupNote note{.place = lasting_name_of(folder.place()), .oldest = newest.time, .newest = newest.time};
  if (arguments.given("--keep")) note.keep_count = arguments.count("--keep");
  const Result<std::vector<ListedSnapshot>> snapshots = list_snapshots(folder);
  if (!snapshots) return snapshots.error();
  for (const ListedSnapshot& snapshot : *snapshots) {
    const Result<Reader> reader = Reader::open(snapshot.folder);
    if (reader) note.oldest = std::min(note.oldest, reader->catalog().time);
    const bool is_pruned = reader && reader->catalog().cluster == newest.cluster &&
                           reader->manifest().id == snapshot.folder.place().name() &&
                           shown_reason_kept(snapshot.folder).empty();
    if (!is_pruned) ++note.pinned;
  }
  return api.note({note});
}

Result<NewSnapshot> create_with_progress(SnapshotFolder& folder, const BulkApi& api, const Arguments& arguments) {
  Progress progress("Saved");
  return folder.create(api, host_time(), arguments.given("--behind"), [&] { progress.count_key(); });
}

Outcome create(const Arguments& arguments) {
  const Result<Repository> place = open_repository(arguments, "DIR");
  if (!place) return refusal_of_place(place.error());
  const BulkApi api(arguments);
  Result<SnapshotFolder> folder = SnapshotFolder::lock(*place);
  const Result<NewSnapshot> made = folder ? create_with_progress(*folder, api, arguments) : folder.error();
  // If the place is full, this frees what the attempt left, and the pieces of snapshots that the operator has deleted.
  if (folder && !made) std::ignore = folder->collect_garbage();
  if (!made) return Error{made.error().code, "no snapshot was made: " + made.error().message};

  const Reader& snapshot = made->reader;
  const Manifest& manifest = snapshot.manifest();
  warn_of(manifest.gaps());
  fmt::print(stderr, "Saved and verified {}, of which {} is new.\n", contents_of(manifest),
             format_size(made->added_bytes));
  const Status pruned = prune_and_collect(*folder, snapshot, arguments);
  if (const Status told = tell_cluster(api, *place, snapshot.catalog(), arguments); !told) {
    fmt::print(stderr, "warning: the cluster's status will not show this snapshot: {}\n", told.error().message);
  }
  Json::Object summary = summary_of(snapshot.folder(), manifest);
  summary.emplace_back("added_bytes", made->added_bytes);
  const Status printed =
      print_answer(arguments, Json(summary), [&](const Json&) { fmt::print("{}\n", snapshot.folder().address()); });
  if (!pruned) return pruned;
  if (!printed || manifest.lost == 0) return printed;
  const Status named = warn_of_lost_values(snapshot);
  return named ? partial_for_lost_values("the snapshot", manifest.lost) : named.error();
}

Outcome list(const Arguments& arguments) {
  const Result<Repository> place = open_repository(arguments, "DIR");
  if (!place) return refusal_of_place(place.error());
  const Result<std::vector<ListedSnapshot>> found = list_snapshots(*place);
  if (!found) return found.error();
  const auto is_locked = [](const ListedSnapshot& one) {
    return !one.manifest && one.manifest.error().code == ErrorCode::forbidden;
  };
  if (!found->empty() && std::ranges::all_of(*found, is_locked)) return found->back().manifest.error();
  Json::Array summaries;
  TextTable table({"PATH", "CLUSTER", "KEYS", "SIZE", "NOTE"});
  for (const auto& [snapshot, manifest] : *found) {
    if (!manifest) {
      fmt::print(stderr, "warning: {}\n", manifest.error().message);
      continue;
    }
    summaries.emplace_back(summary_of(snapshot, *manifest));
    table.add({snapshot.address(), printable(manifest->cluster), std::to_string(manifest->objects),
               format_size(manifest->bytes), note_on(snapshot, *manifest)});
  }
  return print_answer(arguments, Json(summaries), [&](const Json&) {
    summaries.empty() ? fmt::print(stderr, "There is no snapshot in {}.\n", place->address()) : table.print();
  });
}

Outcome verify(const Arguments& arguments) {
  const Result<Repository> path = open_repository(arguments, "PATH");
  if (!path) return refusal_of_place(path.error());
  const Result<Verified> verified = open_verified(*path);
  if (!verified) return verified.error();
  const Manifest& manifest = verified->reader.manifest();
  warn_of(manifest.gaps());
  if (const Status named = warn_of_lost_values(verified->reader); !named) return named.error();
  return print_answer(arguments, Json(summary_of(*path, manifest)),
                      [&](const Json&) { fmt::print("{} is sound: {}.\n", path->address(), contents_of(manifest)); });
}

}  // namespace
}  // namespace kindred::snapshot

namespace kindred {

void add_snapshot(Commands& commands) {
  const Option folder{"DIR", "A folder of snapshots, or s3://BUCKET/PREFIX"};
  const Option path{"PATH", "One snapshot, as `snapshot create` printed it"};
  const Option key_file = snapshot::key_file_option();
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
      {"--dry-run", "Say what would change, and write nothing", OptionKind::flag},
      key_file};
  const std::string example =
      "kindred snapshot create backups --keep 7\n"
      "kindred snapshot create s3://backups/chat --key-file backup.key --keep 7";
  commands.insert(commands.end(),
                  {{"snapshot", "Back up a running cluster, and restore it", example},
                   {"snapshot create",
                    "Save every object in a new folder inside DIR",
                    example,
                    {folder, keep, behind, key_file},
                    snapshot::create},
                   {"snapshot list",
                    "List the snapshots in DIR, oldest first",
                    "kindred snapshot list backups",
                    {folder, key_file},
                    snapshot::list},
                   {"snapshot verify",
                    "Check every byte of a snapshot",
                    "kindred snapshot verify backups/20261225T030000.000Z",
                    {path, key_file},
                    snapshot::verify},
                   {"snapshot restore", "Merge a snapshot into a cluster, or rewind to it",
                    "kindred snapshot restore backups/20261225T030000.000Z\n"
                    "kindred snapshot restore backups/20261225T030000.000Z --rewind --bucket NA1_roster --dry-run",
                    restore_options, snapshot::run_restore}});
}

}  // namespace kindred
