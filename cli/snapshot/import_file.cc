#include "cli/snapshot/import_file.h"

#include <fmt/core.h>

#include <utility>

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/snapshot/loader.h"
#include "mdc_repl/snapshot/file.h"
#include "mdc_repl/snapshot/json_lines.h"

namespace kindred {
namespace {

using snapshot::Effect;

constexpr std::size_t kChunkBytes = 64 << 10;
constexpr std::size_t kLongestOtherLine = 512 << 20;
constexpr std::uint64_t kComplaintsShown = 100;
constexpr std::string_view kBlank = " \t\r\xEF\xBB\xBF";  // With the bytes of a byte order mark.

// Whether this first line, which is not blank, opens an array or an indented object.
bool is_one_document(std::string_view line) {
  line.remove_prefix(line.find_first_not_of(kBlank));
  return line.starts_with('[') || (line.starts_with('{') && line.find_last_not_of(kBlank) == 0);
}

Status for_each_line(snapshot::File& file, const std::function<Status(std::uint64_t number, std::string)>& visit) {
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

void print_counts(const Json& counts) {
  fmt::print("Imported: {} added, {} changed, {} deleted and {} left as they are.\n",
             counted(counts["added"].count(), "key"), counts["changed"].count(), counts["deleted"].count(),
             counts["unchanged"].count());
  if (counts["skipped"].count() > 0)
    fmt::print("Skipped {} of other buckets.\n", counted(counts["skipped"].count(), "line"));
}

// Writes the lines that could be parsed, and reports those that the cluster refuses.
class LineWriter {
 public:
  using Complain = std::function<void(std::uint64_t number, const std::string& problem)>;

  LineWriter(const Arguments& arguments, Complain complain)
      : api_(arguments),
        overwrite_(arguments.given("--overwrite")),
        complain_(std::move(complain)),
        loader_(api_, {.hand_made = true, .revive_deleted = arguments.given("--revive-deleted")},
                [this](const ObjectKey& key, std::uint64_t number, const snapshot::EntryOutcome& outcome) {
                  progress_.count_key();
                  if (outcome.effect == Effect::refused) complain_(number, outcome.refusal);
                  if (outcome.effect == Effect::added && !overwrite_) added_.insert(hash_of(key));
                }) {}

  Status write(const snapshot::Line& line, std::uint64_t number) {
    Status status = line.object.winner().written == WallTime() && !line.has_clock ? Ok{} : note_export();
    if (status) status = loader_.await(line.key);
    if (!status) return status;
    // A line may replace what an earlier line of the same file added.
    return loader_.add({.entry = snapshot::Entry::of(line.key, line.object, {}),
                        .overwrite = overwrite_ || !line.has_clock,
                        .only_if_new = !overwrite_ && !added_.contains(hash_of(line.key))},
                       number);
  }

  snapshot::Loader& loader() { return loader_; }

 private:
  // An export lacks the keys that were deleted before it, so the restore of an older snapshot could bring them back.
  Status note_export() {
    if (std::exchange(export_noted_, true)) return Ok{};
    const Result<snapshot::Catalog> catalog = api_.catalog();
    if (!catalog) return catalog.error();
    snapshot::InheritMarks request;
    request.marks[snapshot::kImportedExports] = catalog->time.time_since_epoch().count();
    return api_.inherit_marks(request);
  }

  const snapshot::BulkApi api_;
  const bool overwrite_;
  const Complain complain_;
  Progress progress_{"Imported"};
  std::unordered_set<std::uint64_t> added_;  // Hashes of keys.
  bool export_noted_ = false;
  snapshot::Loader loader_;
};

}  // namespace

Outcome import_file(const std::string& path, const Arguments& arguments) {
  Result<snapshot::File> file = snapshot::File::open(path == "-" ? "/dev/stdin" : path);
  if (!file) return file.error();
  std::uint64_t bad_lines = 0;
  const auto complain = [&](std::uint64_t number, const std::string& problem) {
    if (++bad_lines <= kComplaintsShown) fmt::print(stderr, "{} line {}: {}\n", path, number, problem);
  };

  const snapshot::Scope scope = snapshot::scope_in(arguments);
  LineWriter writer(arguments, complain);
  std::uint64_t skipped = 0;
  bool is_first = true;
  bool any_chosen = false;
  const Status read = for_each_line(*file, [&](std::uint64_t number, std::string text) -> Status {
    if (text.find_first_not_of(kBlank) == std::string::npos) return Ok{};
    if (std::exchange(is_first, false) && is_one_document(text)) {
      return Error{ErrorCode::invalid, path +
                                           " is not JSON Lines, with one object to a line. `jq -c '.[]'` converts an "
                                           "array, and `jq -c .` objects that are spread over lines"};
    }
    const Result<snapshot::Line> line = snapshot::parse_line(std::move(text), scope);
    if (line && scope.touches(line->key)) {
      any_chosen = true;
      return writer.write(*line, number);
    }
    line ? void(++skipped) : complain(number, line.error().message);
    return Ok{};
  });
  const Status written = writer.loader().drain();
  if (!read || !written) return read ? written : read;

  Json::Object counts = writer.loader().counts();
  counts.insert(counts.end(), {{"skipped", skipped}, {"bad_lines", bad_lines}});
  const Status printed = print_answer(arguments, Json(counts), print_counts);
  if (skipped > 0 && !any_chosen) {
    return Error{ErrorCode::not_found, "nothing was imported: no line is of the --type and --bucket that were given"};
  }
  if (bad_lines == 0) return printed;
  return Error{ErrorCode::invalid,
               fmt::format("{} of the lines could not be imported{}. The others were, and it is safe to run this again",
                           bad_lines, bad_lines > kComplaintsShown ? ", of which only the first are shown" : "")};
}

}  // namespace kindred
