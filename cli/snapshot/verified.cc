#include "cli/snapshot/verified.h"

#include "cli/progress.h"

namespace kindred::snapshot {

Result<Verified> open_verified(const std::string& path, const Scope& scope) {
  Result<Reader> reader = Reader::open(path);
  if (!reader) return reader.error();
  Progress progress("Verified", reader->manifest().objects + reader->manifest().tombstones);
  return verify_and_count(*std::move(reader), scope, [&] { progress.count_key(); });
}

}  // namespace kindred::snapshot
