#include "mdc_repl/snapshot/snapshot_folder.h"

#include <fmt/chrono.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "base/ascii.h"

namespace kindred::snapshot {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUnfinished = ".unfinished-snapshot-";

Result<std::vector<fs::path>> contents_of(const std::string& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  if (error) return file_error("read", folder, error.value());
  std::ranges::sort(paths);
  return paths;
}

bool is_unfinished(const fs::path& path) { return path.filename().string().starts_with(kUnfinished); }

std::string id_for(WallTime time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%Y%m%dT%H%M%S}.{:03}Z", fmt::gmtime(second.time_since_epoch().count()),
                     (time - second).count() / 1000);
}

// Empty unless the path's last part is an id.
std::optional<WallTime> time_named_by(const fs::path& path) {
  const std::string name = path.filename();
  std::tm parts{};
  const char* rest = ::strptime(name.c_str(), "%Y%m%dT%H%M%S.", &parts);
  if (rest == nullptr) return std::nullopt;
  const auto milliseconds = parse_integer<std::uint16_t>(std::string_view(rest).substr(0, 3));
  const WallTime time(std::chrono::seconds(::timegm(&parts)) + std::chrono::milliseconds(milliseconds.value_or(0)));
  return id_for(time) == name ? std::optional(time) : std::nullopt;
}

Status sync_folder(const std::string& path) {
  Result<File> folder = File::open(path);
  return folder ? folder->sync() : folder.error();
}

Status make_folders(const fs::path& path) {
  std::error_code error;
  if (path.empty() || fs::is_directory(path, error)) return Ok{};
  if (Status parent = make_folders(path.parent_path()); !parent) return parent;
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) return file_error("create", path, errno);
  return sync_folder(path / "..");
}

}  // namespace

Result<std::vector<ListedSnapshot>> list_snapshots(const std::string& folder) {
  const Result<std::vector<fs::path>> paths = contents_of(folder);
  if (!paths) return paths.error();
  std::vector<ListedSnapshot> found;
  for (const fs::path& path : *paths) {
    std::error_code unreadable;
    if (!is_unfinished(path) && fs::exists(path / kManifestName, unreadable)) {
      found.push_back({path, Manifest::read(path)});
    }
  }
  return found;
}

Result<std::vector<std::string>> dated_folders(const std::string& folder) {
  const Result<std::vector<fs::path>> paths = contents_of(folder);
  if (!paths) return paths.error();
  std::vector<std::string> found;
  for (const fs::path& path : *paths) {
    if (time_named_by(path)) found.push_back(path);
  }
  return found;
}

Result<SnapshotFolder> SnapshotFolder::lock(const std::string& folder) {
  if (const Status made = make_folders(folder); !made) return made.error();
  Result<File> file = File::open(folder);
  if (!file) return file.error();
  if (const Status locked = file->lock(); !locked) {
    if (locked.error().code != ErrorCode::conflict) return locked.error();
    return Error{ErrorCode::conflict, "another snapshot is being made in " + folder + "; wait for it to finish"};
  }
  SnapshotFolder held(*std::move(file));
  if (const Status cleared = held.clear_unfinished(); !cleared) return cleared.error();
  return held;
}

Result<std::string> SnapshotFolder::begin(WallTime now) {
  const Result<std::vector<std::string>> earlier = dated_folders(path());
  if (!earlier) return earlier.error();
  const std::optional<WallTime> latest = earlier->empty() ? std::nullopt : time_named_by(earlier->back());
  std::string id = id_for(latest ? std::max<WallTime>(now, *latest + std::chrono::milliseconds(1)) : now);
  if (::mkdir(unfinished_path(id).c_str(), S_IRWXU) != 0) return file_error("create", unfinished_path(id), errno);
  return id;
}

std::string SnapshotFolder::unfinished_path(const std::string& id) const {
  return path_of(std::string(kUnfinished) + id);
}

Result<std::string> SnapshotFolder::publish(const std::string& id) {
  Status status = sync_folder(unfinished_path(id));
  if (status) status = rename(unfinished_path(id), path_of(id));
  if (!status) return status.error();
  return path_of(id);
}

Status SnapshotFolder::clear_unfinished() {
  const Result<std::vector<fs::path>> paths = contents_of(folder_.path());
  if (!paths) return paths.error();
  for (const fs::path& path : *paths) {
    std::error_code error;
    if (is_unfinished(path)) fs::remove_all(path, error);
    if (error) return file_error("delete", path, error.value());
  }
  return Ok{};
}

Status SnapshotFolder::remove(const std::string& id) {
  const Status hidden = rename(path_of(id), unfinished_path(id));
  return hidden ? clear_unfinished() : hidden;
}

std::string SnapshotFolder::path_of(const std::string& name) const { return fs::path(folder_.path()) / name; }

Status SnapshotFolder::rename(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? folder_.sync() : file_error("rename", from, errno);
}

}  // namespace kindred::snapshot
