#include "mdc_repl/snapshot/bulk_client.h"

#include "mdc_repl/snapshot/writer.h"

namespace kindred::snapshot {

Result<Catalog> catalog_for_reading(const BulkClient& cluster, const Scope& scope) {
  const Result<EntryPage> first = cluster.read({scope});
  return first ? cluster.catalog() : first.error();
}

Result<Gaps> for_each_entry(const BulkClient& cluster, const Scope& scope, const EntryVisitor& visit) {
  const auto fetch = [&](const std::string& after) {
    return std::async(cluster.launch_policy(),
                      [&cluster, request = ReadEntries{scope, after}] { return cluster.read(request); });
  };
  Gaps gaps;
  for (std::future<Result<EntryPage>> coming = fetch(""); coming.valid();) {
    Result<EntryPage> page = coming.get();
    if (!page) return page.error();
    if (page->next) coming = fetch(*page->next);
    gaps.partial = gaps.partial || page->partial;
    gaps.absent_members.insert(page->absent_members.begin(), page->absent_members.end());
    for (Entry& entry : page->entries) {
      if (const Status visited = visit(std::move(entry)); !visited) return visited.error();
    }
  }
  return gaps;
}

Result<Gaps> save(const BulkClient& cluster, Writer& writer, const std::function<void()>& on_key) {
  // Before the scan, so that a removal of tombstones during it counts as one since the snapshot.
  const Result<Catalog> catalog = catalog_for_reading(cluster, {});
  if (!catalog) return catalog.error();
  Result<Gaps> gaps = for_each_entry(cluster, {}, [&](const Entry& entry) {
    on_key();
    // Any other type was deleted before the snapshot began, or made after.
    return catalog->has_type(entry.key.bucket.type) ? writer.add(entry) : Ok{};
  });
  const Status finished = gaps ? writer.finish(*catalog, *gaps) : gaps.error();
  return finished ? gaps : finished.error();
}

}  // namespace kindred::snapshot
