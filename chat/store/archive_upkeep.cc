#include "chat/store/archive_upkeep.h"

#include <algorithm>

#include "chat/store/archives.h"

namespace kindred::chat {
namespace {

using Quorum = StoredArchive::Quorum;
using PositionsByRoot = std::map<std::string, CountTrees::Positions>;

constexpr int kMostCountingPasses = 8;
constexpr std::size_t kErasedAtOnce = 200;
constexpr std::chrono::seconds kClaimAfterTrim = std::chrono::days(1);

// The nodes as a majority of their owners hold them, and what they lack.
struct CountingPass {
  CountTrees trees;
  CountTrees::Changes changes;
  std::map<std::string, std::string> contexts;
};

Async<Ok> plan_counting(StoredArchive& archive, const PositionsByRoot& positions, CountingPass& pass,
                        Instant deadline) {
  // The nodes of the pass before are read again in one batch, and not level by level.
  std::vector<std::string> known;
  for (const auto& [key, context] : pass.contexts) known.push_back(key);
  std::vector<StoredArchive::Read> nodes = co_await archive.read_all(known, Quorum::majority, deadline);
  for (std::size_t i = 0; i < known.size(); ++i) {
    pass.trees.provide(known[i], std::move(nodes[i].document));
    pass.contexts[known[i]] = std::move(nodes[i].context);
  }
  const std::function<void()> plan = [&] {
    pass.changes = {};
    for (const auto& [root, added] : positions) pass.trees.plan_adding(root, added, pass.changes);
  };
  co_return co_await archive.with_nodes(pass.trees, plan, Quorum::majority, deadline, &pass.contexts);
}

Async<Ok> write_counts(StoredArchive& archive, const CountingPass& pass, Instant deadline) {
  const auto write_of = [&](const CountTrees::Node& node) {
    return archive.write_of(node.key, node.document, pass.contexts.at(node.key));
  };
  std::vector<Store> grown;
  for (const CountTrees::Node& node : pass.changes.grown) {
    Store write = co_await write_of(node);
    grown.push_back(std::move(write));
  }
  co_await archive.write_all(std::move(grown), deadline);
  for (const CountTrees::Node& node : pass.changes.split) {
    Store write = co_await write_of(node);
    co_await archive.cluster().put(std::move(write), deadline);
  }
  co_return Ok{};
}

// Messages are written before they are counted, so one that is counted is not written again.
Async<Ok> write_messages(StoredArchive& archive, const std::vector<ArchiveEntry>& entries, CountTrees& trees,
                         Instant deadline) {
  const std::string root = archive.keys().scope().counts;
  std::vector<Store> writes;
  for (const ArchiveEntry& entry : entries) {
    if (trees.holds(root, entry.position)) continue;
    Store write = co_await archive.write_of("", document_of(entry), "");
    for (const ArchiveKeys::Scope& scope : archive.keys().scopes_holding(entry.with)) {
      writes.emplace_back(write).key.name = scope.messages + entry.position;
    }
  }
  co_return co_await archive.write_all(std::move(writes), deadline);
}

Async<Ok> store_and_count(StoredArchive& archive, const std::vector<ArchiveEntry>& entries, Instant deadline) {
  PositionsByRoot positions;
  for (const ArchiveEntry& entry : entries) {
    for (const auto& scope : archive.keys().scopes_holding(entry.with)) positions[scope.counts].insert(entry.position);
  }
  CountingPass pass;
  co_await plan_counting(archive, positions, pass, deadline);
  co_await write_messages(archive, entries, pass.trees, deadline);
  for (int passes = 0; !pass.changes.empty(); ++passes) {
    if (passes == kMostCountingPasses) co_return Error{ErrorCode::overload, "others keep changing the same counts"};
    co_await write_counts(archive, pass, deadline);
    co_await plan_counting(archive, positions, pass, deadline);
  }
  co_return Ok{};
}

// Deletes the nodes up to `through` that count nothing from the floor on. Their parents' counts are left too high,
// which does no harm: a count from the floor on never takes the stored count of a node that starts below the floor.
Async<Ok> erase_counts(StoredArchive& archive, const std::string& root, const Position& through, const Position& floor,
                       Instant deadline) {
  Range range = archive.range_of(root, "", through, kErasedAtOnce);
  for (bool more = true; more;) {
    const RangePage page = co_await archive.cluster().range(range, deadline);
    std::vector<Remove> removals;
    for (const RangeRow& row : page.rows) {
      const Document node = co_await archive.document_in(row);
      if (CountTrees::highest_in(node) < floor) removals.push_back(archive.removal_of(row.key, row.object.context));
      range.after = row.key;
    }
    co_await archive.remove_all(std::move(removals), deadline);
    more = page.more && !page.rows.empty();
  }
  co_return Ok{};
}

// `rows` are of the whole archive. They go last, because they are how a later call finds the other keys.
Async<Ok> erase_rows(StoredArchive& archive, const std::vector<RangeRow>& rows, const Position& floor,
                     Instant deadline) {
  const ArchiveKeys::Scope whole = archive.keys().scope();
  std::vector<ArchiveEntry> entries;
  std::vector<Remove> copies;
  std::vector<Remove> originals;
  std::set<std::string> roots;
  for (const RangeRow& row : rows) {
    originals.push_back(archive.removal_of(row.key, row.object.context));
    const Document document = co_await archive.document_in(row);
    for (ArchiveEntry& entry : archive_entries(document)) {
      for (const ArchiveKeys::Scope& scope : archive.keys().scopes_holding(entry.with)) {
        roots.insert(scope.counts);
        if (scope != whole) copies.push_back(archive.removal_of(scope.messages + entry.position));
      }
      entries.push_back(std::move(entry));
    }
  }
  const Position through = rows.back().key.substr(whole.messages.size());
  co_await archive.remove_all(std::move(copies), deadline);
  co_await let_claims_expire(archive, entries, deadline);
  for (const std::string& root : roots) co_await erase_counts(archive, root, through, floor, deadline);
  co_return co_await archive.remove_all(std::move(originals), deadline);
}

}  // namespace

Async<Ok> file_waiting_messages(StoredArchive& archive, std::string_view lease_holder, Instant deadline) {
  const ArchiveHead head = co_await archive.read_head(Quorum::majority, deadline);
  if (head.lease_holder() != lease_holder) co_return Ok{};
  std::vector<ArchiveEntry> batch = head.waiting();
  batch.resize(std::min(batch.size(), kMostArchivedAtOnce + kMostArchivedAtOnce / 10));
  std::vector<Position> filed;
  filed.reserve(batch.size());
  for (const ArchiveEntry& entry : batch) filed.push_back(entry.position);

  const std::vector<ArchiveEntry> entries =
      co_await archive.without_repeats(std::move(batch), head.floor(), true, deadline);
  if (!std::ranges::all_of(entries, &ArchiveEntry::claimed)) {
    co_return Error{ErrorCode::unavailable, "too few owners answered to claim the ids of archived messages"};
  }
  co_await store_and_count(archive, entries, deadline);
  const std::function<void(ArchiveHead&, WallTime)> release = [&filed](ArchiveHead& latest, WallTime now) {
    latest.release(filed, now);
  };
  co_return co_await archive.change_head(release, deadline);
}

Async<Ok> let_claims_expire(StoredArchive& archive, const std::vector<ArchiveEntry>& entries, Instant deadline) {
  std::vector<std::string> keys;
  keys.reserve(entries.size());
  for (const ArchiveEntry& entry : entries) keys.push_back(archive.keys().claim(entry.id));
  const std::vector<StoredArchive::Read> claims = co_await archive.read_all(keys, Quorum::majority, deadline);
  std::vector<Store> writes;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (claims[i].document.find(entries[i].position) == nullptr) continue;
    Store write = co_await archive.write_of(keys[i], claims[i].document, claims[i].context);
    write.ttl = kClaimAfterTrim;
    writes.push_back(std::move(write));
  }
  co_return co_await archive.write_all(std::move(writes), deadline);
}

Async<bool> erase_trimmed_messages(StoredArchive& archive, const Position& floor, Instant deadline) {
  const std::string prefix = archive.keys().scope().messages;
  const Instant last_start = archive.cluster().halfway_to(deadline);
  Range range = archive.range_of(prefix, "", floor, kErasedAtOnce);
  do {
    RangePage page = co_await archive.cluster().range(range, deadline);
    std::erase_if(page.rows, [&](const RangeRow& row) { return row.key == prefix + floor; });
    if (page.rows.empty()) co_return true;
    co_await erase_rows(archive, page.rows, floor, deadline);
    if (!page.more) co_return true;
    range.after = page.rows.back().key;
  } while (archive.cluster().now() < last_start);
  co_return false;
}

}  // namespace kindred::chat
