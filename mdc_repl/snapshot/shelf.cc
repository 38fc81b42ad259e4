#include "mdc_repl/snapshot/shelf.h"

#include <fmt/chrono.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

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

Result<std::vector<Shelved>> list_snapshots(const std::string& folder) {
  const Result<std::vector<fs::path>> paths = contents_of(folder);
  if (!paths) return paths.error();
  std::vector<Shelved> found;
  for (const fs::path& path : *paths) {
    std::error_code unreadable;
    if (!is_unfinished(path) && fs::exists(path / kManifestName, unreadable)) {
      found.push_back({path, Manifest::read(path)});
    }
  }
  return found;
}

Result<Shelf> Shelf::lock(const std::string& folder) {
  if (const Status made = make_folders(folder); !made) return made.error();
  Result<File> file = File::open(folder);
  if (!file) return file.error();
  if (const Status locked = file->lock(); !locked) {
    if (locked.error().code != ErrorCode::conflict) return locked.error();
    return Error{ErrorCode::conflict, "another snapshot is being made in " + folder + "; wait for it to finish"};
  }
  Shelf shelf(*std::move(file));
  if (const Status cleared = shelf.clear_unfinished(); !cleared) return cleared.error();
  return shelf;
}

Result<std::string> Shelf::begin(WallTime now) {
  const auto second = std::chrono::floor<std::chrono::seconds>(now);
  std::string id = fmt::format("{:%Y%m%dT%H%M%S}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(second)),
                               (now - second).count() / 1000);
  if (::mkdir(unfinished_path(id).c_str(), S_IRWXU) != 0) return file_error("create", unfinished_path(id), errno);
  return id;
}

std::string Shelf::unfinished_path(const std::string& id) const { return path_of(std::string(kUnfinished) + id); }

Result<std::string> Shelf::publish(const std::string& id) {
  Status status = sync_folder(unfinished_path(id));
  if (status) status = rename(unfinished_path(id), path_of(id));
  if (!status) return status.error();
  return path_of(id);
}

Status Shelf::clear_unfinished() {
  const Result<std::vector<fs::path>> paths = contents_of(folder_.path());
  if (!paths) return paths.error();
  for (const fs::path& path : *paths) {
    std::error_code error;
    if (is_unfinished(path)) fs::remove_all(path, error);
    if (error) return file_error("delete", path, error.value());
  }
  return Ok{};
}

Result<std::vector<std::string>> Shelf::prune(const Manifest& newest, std::uint64_t keep) {
  Result<std::vector<Shelved>> others = list_snapshots(folder_.path());
  if (!others) return others.error();
  std::erase_if(*others, [&](const Shelved& other) {
    return !other.manifest || other.manifest->cluster != newest.cluster || other.manifest->id == newest.id ||
           other.path != path_of(other.manifest->id);
  });
  std::vector<std::string> pruned;
  for (const Shelved& oldest : *others) {
    if (others->size() - pruned.size() < keep) break;
    if (const Status hidden = rename(oldest.path, unfinished_path(oldest.manifest->id)); !hidden) return hidden.error();
    pruned.push_back(oldest.path);
  }
  if (const Status cleared = clear_unfinished(); !cleared) return cleared.error();
  return pruned;
}

std::string Shelf::path_of(const std::string& name) const { return fs::path(folder_.path()) / name; }

Status Shelf::rename(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? folder_.sync() : file_error("rename", from, errno);
}

}  // namespace kindred::snapshot
