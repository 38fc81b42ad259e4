#include "cli/snapshot/verified.h"

#include "cli/progress.h"

namespace kindred::snapshot {

Result<Verified> open_verified(const std::string& path, const Scope& scope) {
  Result<Reader> reader = Reader::open(path);
  if (!reader) return reader.error();
  Verified verified{*std::move(reader)};
  const Manifest& manifest = verified.reader.manifest();
  Progress progress("Verified", manifest.objects + manifest.tombstones);
  const Status sound = verified.reader.verify([&](const Entry& entry) {
    progress.count_key();
    if (!scope.touches(entry.key)) return;
    ++verified.keys;
    if (entry.has_value()) ++verified.values;
  });
  if (!sound) return sound.error();
  return verified;
}

}  // namespace kindred::snapshot
