#include "node/db/folders.h"

#include "node/db/cursor.h"

namespace kindred {

Result<std::vector<std::string>> list_folder(leveldb::Env& files, const std::string& path) {
  std::vector<std::string> names;
  if (const leveldb::Status listed = files.GetChildren(path, &names); !listed.ok()) {
    return Error{ErrorCode::io, listed.ToString()};
  }
  std::erase_if(names, [](const std::string& name) { return name == "." || name == ".."; });
  return names;
}

void remove_folder(leveldb::Env& files, const std::string& path) {
  const Result<std::vector<std::string>> names = list_folder(files, path);
  if (!names) return;
  for (const std::string& name : *names) {
    const std::string child = std::string(path).append("/").append(name);
    if (!files.RemoveFile(child).ok()) remove_folder(files, child);
  }
  files.RemoveDir(path);
}

}  // namespace kindred
