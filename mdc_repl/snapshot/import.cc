#include "mdc_repl/snapshot/import.h"

#include <fmt/core.h>

#include <utility>

#include "mdc_repl/snapshot/json_lines.h"

namespace kindred::snapshot {
namespace {

constexpr std::size_t kChunkBytes = 64 << 10;
constexpr std::size_t kLongestOtherLine = 512 << 20;
constexpr std::string_view kBlank = " \t\r\xEF\xBB\xBF";  // With the bytes of a byte order mark.

// Whether this first line, which is not blank, opens an array or an indented object.
bool is_one_document(std::string_view line) {
  line.remove_prefix(line.find_first_not_of(kBlank));
  return line.starts_with('[') || (line.starts_with('{') && line.find_last_not_of(kBlank) == 0);
}

Status for_each_line(File& file, const std::function<Status(std::uint64_t number, std::string)>& visit) {
  std::string line;
  for (std::uint64_t number = 1;;) {
    const Result<std::string> chunk = file.read(kChunkBytes);
    if (!chunk) return chunk.error();
    if (chunk->empty()) return visit(number, std::move(line));
    std::string_view rest = *chunk;
    if (number == 1 && line.empty() && rest.substr(0, 16).find('\0') != std::string_view::npos) {
      return Error{ErrorCode::invalid, file.path() + " is not UTF-8 text; if it is compressed or UTF-16, convert it"};
    }
    for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      line += rest.substr(0, end);
      rest.remove_prefix(end + 1);
      if (Status visited = visit(number++, std::exchange(line, {})); !visited) return visited;
    }
    line += rest;
    // An object may have any size, but a file of another kind is not read into memory whole.
    if (line.size() > kLongestOtherLine && !line.starts_with('{')) {
      return Error{ErrorCode::invalid, fmt::format("{} line {} is no JSON object; nothing from there on was imported",
                                                   file.path(), number)};
    }
  }
}

// An export lacks the keys that were deleted before it, so the restore of an older snapshot could bring them back. The
// cluster is told, and will then refuse such a restore.
Status note_export(const BulkClient& cluster) {
  const Result<Catalog> catalog = cluster.catalog();
  if (!catalog) return catalog.error();
  InheritMarks request;
  request.marks[kImportedExports] = catalog->time.time_since_epoch().count();
  return cluster.inherit_marks(request);
}

// Makes the line's bucket type if it is missing, and adds the properties that the cluster has not set, as a restore
// does. Without them, clients would be shown one of a key's siblings, and could not read its data type.
Status adopt_properties(const BulkClient& cluster, const Line& line) {
  const BucketId& bucket = line.key.bucket;
  Catalog saved{.buckets = {{bucket, line.properties.of_bucket}}};
  if (line.properties.of_type && bucket.type != kDefaultType) saved.types[bucket.type] = *line.properties.of_type;
  const Result<Catalog> present = cluster.catalog();
  if (!present) return present.error();
  const Result<std::vector<PropertyStep>> steps = plan_properties(saved, *present, {}, false);
  if (!steps) return steps.error();
  for (const PropertyStep& step : *steps) {
    const Status taken = cluster.change_properties(step);
    if (!taken) return Error{taken.error().code, "could not " + describe_step(step) + ": " + taken.error().message};
  }
  return Ok{};
}

}  // namespace

Result<ImportCounts> import_lines(
    const BulkClient& cluster, File& file, const ImportOptions& options, const std::function<void()>& on_key,
    const std::function<void(std::uint64_t line, const std::string& problem)>& on_problem) {
  std::unordered_set<std::uint64_t> added;  // Hashes of keys.
  Loader loader(cluster, {.hand_made = true, .revive_deleted = options.revive_deleted},
                [&](const ObjectKey& key, std::uint64_t number, const EntryOutcome& outcome) {
                  on_key();
                  if (outcome.effect == Effect::refused) on_problem(number, outcome.refusal);
                  if (outcome.effect == Effect::added && !options.overwrite) added.insert(hash_of(key));
                });
  bool export_noted = false;
  std::map<BucketId, Status> adopted;
  const auto write = [&](const Line& line, std::uint64_t number) -> Status {
    if (line.properties.of_type || !line.properties.of_bucket.empty()) {
      auto outcome = adopted.find(line.key.bucket);
      if (outcome == adopted.end()) outcome = adopted.emplace(line.key.bucket, adopt_properties(cluster, line)).first;
      if (!outcome->second) {
        on_problem(number, outcome->second.error().message);
        return Ok{};
      }
    }
    const bool exported = line.has_clock || line.object.last_written().written != WallTime();
    Status status = exported && !std::exchange(export_noted, true) ? note_export(cluster) : Ok{};
    if (status) status = loader.await(line.key);
    if (!status) return status;
    // A line may replace what an earlier line of the same file added.
    return loader.add({.entry = Entry::of(line.key, line.object, {}),
                       .overwrite = options.overwrite || !line.has_clock,
                       .only_if_new = !options.overwrite && !added.contains(hash_of(line.key))},
                      number);
  };

  std::uint64_t skipped = 0;
  bool is_first = true;
  const Status read = for_each_line(file, [&](std::uint64_t number, std::string text) -> Status {
    if (text.find_first_not_of(kBlank) == std::string::npos) return Ok{};
    if (std::exchange(is_first, false) && is_one_document(text)) {
      return Error{ErrorCode::invalid, file.path() +
                                           " is not JSON Lines, with one object to a line. `jq -c '.[]'` converts an "
                                           "array, and `jq -c .` objects that are spread over lines"};
    }
    const Result<Line> line = parse_line(std::move(text), options.scope);
    if (line && options.scope.touches(line->key)) return write(*line, number);
    line ? void(++skipped) : on_problem(number, line.error().message);
    return Ok{};
  });
  const Status written = loader.drain();
  if (!read || !written) return (read ? written : read).error();
  return ImportCounts{loader.counts(), skipped};
}

}  // namespace kindred::snapshot
