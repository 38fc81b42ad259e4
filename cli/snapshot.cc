#include <fmt/format.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/snapshot/bulk_api.h"
#include "cli/snapshot/restore.h"
#include "cli/snapshot/verified.h"
#include "cli/table.h"
#include "cli/units.h"
#include "mdc_repl/snapshot/shelf.h"
#include "mdc_repl/snapshot/writer.h"

namespace kindred::snapshot {
namespace {

Json::Object summary_of(const std::string& path, const Manifest& manifest) {
  Json::Object summary = manifest.summary();
  summary.emplace_back("path", path);
  return summary;
}

std::string contents_of(const Manifest& manifest) {
  return fmt::format("{} and {} of cluster {} in {}", counted(manifest.objects, "key"),
                     counted(manifest.tombstones, "tombstone"), quote(manifest.cluster), format_size(manifest.bytes()));
}

Status save(const BulkApi& api, const std::string& folder, const std::string& id) {
  // Before the scan, so that a removal of tombstones during it counts as one since the snapshot.
  const Result<Catalog> catalog = api.catalog_for_reading({});
  if (!catalog) return catalog.error();
  Writer writer(folder, id);
  Progress progress("Saved");
  const Result<std::set<std::string>> absent = api.for_each({}, [&](const Entry& entry) {
    progress.count_key();
    // Any other type was deleted before the snapshot began, or made after.
    return catalog->has_type(entry.key.bucket.type) ? writer.add(entry) : Ok{};
  });
  if (!absent) return absent.error();
  warn_of_absent(*absent);
  return writer.finish(*catalog, *absent);
}

Outcome create(const Arguments& arguments) {
  Result<Shelf> shelf = Shelf::lock(arguments.text("DIR"));
  if (!shelf) return shelf.error();
  const Result<std::string> id = shelf->begin(std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()));
  if (!id) return id.error();
  const Status saved = save(BulkApi(arguments), shelf->unfinished_path(*id), *id);
  const Result<Verified> verified = saved ? open_verified(shelf->unfinished_path(*id)) : saved.error();
  const Result<std::string> path = verified ? shelf->publish(*id) : verified.error();
  if (!path) {
    if (const Status cleared = shelf->clear_unfinished(); !cleared) fmt::print(stderr, "{}\n", cleared.error().message);
    return Error{path.error().code, "no snapshot was made: " + path.error().message};
  }

  const Manifest& manifest = verified->reader.manifest();
  fmt::print(stderr, "Saved and verified {}.\n", contents_of(manifest));
  const auto pruned =
      arguments.given("--keep") ? shelf->prune(manifest, arguments.count("--keep")) : std::vector<std::string>();
  if (pruned) {
    for (const std::string& old : *pruned) fmt::print(stderr, "Pruned {}\n", old);
  }
  const Status printed =
      print_answer(arguments, Json(summary_of(*path, manifest)), [&](const Json&) { fmt::print("{}\n", *path); });
  return pruned ? printed : pruned.error();
}

Outcome list(const Arguments& arguments) {
  const Result<std::vector<Shelved>> found = list_snapshots(arguments.text("DIR"));
  if (!found) return found.error();
  Json::Array summaries;
  Table table({"PATH", "CLUSTER", "KEYS", "SIZE", "TAKEN WITHOUT"});
  for (const auto& [path, manifest] : *found) {
    if (!manifest) {
      fmt::print(stderr, "warning: {}\n", manifest.error().message);
      continue;
    }
    summaries.emplace_back(summary_of(path, *manifest));
    table.add({path, printable(manifest->cluster), std::to_string(manifest->objects), format_size(manifest->bytes()),
               printable(fmt::format("{}", fmt::join(manifest->absent_members, ",")))});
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
  warn_of_absent({manifest.absent_members.begin(), manifest.absent_members.end()});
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
                    .help = "Once the new one is verified, delete all but this many",
                    .kind = OptionKind::count,
                    .least = "1"};
  const std::vector<Option> restore_options{
      path,
      {"--rewind", "Put keys back as they were, over later writes and deletes", OptionKind::flag},
      {"--revive-deleted", "Merge even though keys whose tombstones are gone may come back", OptionKind::flag},
      {"--type", "Only this bucket type"},
      {"--bucket", "Only this bucket"},
      {"--key", "Only this key of the bucket"},
      {"--dry-run", "Say what would change, and write nothing", OptionKind::flag}};
  const std::string example = "kindred snapshot create backups --keep 7";
  commands.insert(
      commands.end(),
      {{"snapshot", "Back up a running cluster, and restore it", example},
       {"snapshot create", "Save every object in a new folder inside DIR", example, {folder, keep}, snapshot::create},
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
        restore_options, snapshot::restore}});
}

}  // namespace kindred
