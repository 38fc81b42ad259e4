#pragma once

#include <map>
#include <mutex>

#include "mdc_repl/snapshot/messages.h"

namespace kindred::snapshot {

// The batches that a node is being sent in parts. Each part may arrive on another shard, so any thread may use it.
class Uploads {
 public:
  Status append(const UploadPart& part);
  Result<WriteEntries> decode(const WriteUpload& request);

  // Frees an upload, unless it has grown past `bytes`.
  void drop(std::uint64_t upload, std::uint64_t bytes);

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, std::string> bytes_;
};

}  // namespace kindred::snapshot
