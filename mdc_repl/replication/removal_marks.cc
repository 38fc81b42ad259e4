#include "mdc_repl/replication/removal_marks.h"

#include "base/ascii.h"
#include "mdc_repl/replication/removal_records.h"

namespace kindred::replication {
namespace {

// The rest of the key is a cluster's id, and the stamp is its mark.
constexpr const char* kInheritedMark = "inherited-mark";

template <typename Visit>
void for_each_stamp(const ClusterView& view, const std::string& duty, Visit visit) {
  const auto& entries = view.settings->entries;
  for (auto entry = entries.lower_bound({duty}); entry != entries.end() && entry->first[0] == duty; ++entry) {
    visit(entry->first, entry->second.stamp);
  }
}

}  // namespace

// Every member is told a higher epoch for every store before any tombstone goes. The settings below `mark` hold them.
std::uint64_t removal_mark(const ClusterView& view) {
  std::uint64_t sum = 0;
  for_each_stamp(view, "mark", [&sum](const SettingKey&, std::uint64_t stamp) { sum += stamp; });
  return sum;
}

RemovalMarks inherited_marks(const ClusterView& view) {
  RemovalMarks marks;
  for_each_stamp(view, kInheritedMark, [&marks](const SettingKey& key, std::uint64_t stamp) {
    marks[ClusterId{parse_integer<std::uint64_t>(key.back()).value_or(0)}] = stamp;
  });
  return marks;
}

Async<Ok> inherit_marks(ShardContext& shard, const RemovalMarks& marks, const Horizons& horizons) {
  RemovalMarks held = inherited_marks(*shard.view);
  Settings updates = horizon_updates(*shard.view, horizons);
  for (const auto& [cluster, mark] : marks) {
    if (cluster == shard.view->config->cluster || mark <= held[cluster]) continue;
    updates.entries[{kInheritedMark, std::to_string(static_cast<std::uint64_t>(cluster))}] = {mark, ""};
  }
  return spread_settings(shard, std::move(updates));
}

}  // namespace kindred::replication
