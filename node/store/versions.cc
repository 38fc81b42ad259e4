#include "node/store/versions.h"

#include "node/store/reading.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::size_t kPageRows = 2048;
constexpr std::size_t kPageBytes = kMiB;

RowName rows_of(Arc arc) { return RowName(Table::version).number(arc, 2); }

// Stepping is much cheaper than seeking when the row is near, as it is where two replicas nearly agree.
void advance_to(Cursor& cursor, const std::string& row) {
  constexpr int kNear = 8;
  for (int steps = 0; cursor.valid() && cursor.row() < row; ++steps) {
    if (steps == kNear) return cursor.seek(row);
    cursor.next();
  }
}

}  // namespace

Async<VersionPage> read_versions(Store& store, Arc arc, const std::string& start) {
  if (!store.halted() && store.summaries().of(arc, 1, kMaxCopies).keys() == 0) return ready<VersionPage>(VersionPage{});
  const auto walk = [prefix = rows_of(arc).tail(), start](Cursor& cursor) -> Result<VersionPage> {
    VersionPage page;
    std::size_t bytes = 0;
    for (cursor.seek(prefix + start); cursor.within(prefix); cursor.next()) {
      const std::string_view name = cursor.row().substr(prefix.size());
      if (page.versions.size() == kPageRows || bytes > kPageBytes) {
        page.next = name;
        break;
      }
      const Result<VersionValue> version = codec::decode<VersionValue>(cursor.value());
      if (!version) return version.error();
      RowParts parts(name);
      parts.number(8);
      page.versions.push_back({parts.key(), *version});
      bytes += name.size();
    }
    return page;
  };
  return scan<VersionPage>(store, walk);
}

std::string position_after(const ObjectKey& key) {
  return RowName(Table::version).number(hash_of(key), 8).key(key).substr(1) + '\0';
}

Async<Ok> for_each_version_page(Store& store, Arc arc, std::function<Async<Ok>(std::vector<KeyVersion>)> visit) {
  for (std::optional<std::string> start = ""; start;) {
    VersionPage page = co_await read_versions(store, arc, *start);
    start = std::move(page.next);
    co_await visit(std::move(page.versions));
  }
  co_return Ok{};
}

Async<std::vector<std::uint32_t>> find_lacking(Store& store, Arc arc, std::vector<VersionId> offered) {
  auto walk = [arc, offered = std::move(offered)](Cursor& cursor) -> Result<std::vector<std::uint32_t>> {
    std::vector<std::uint32_t> lacking;
    for (std::uint32_t index = 0; index < offered.size(); ++index) {
      const std::string prefix = rows_of(arc).number(offered[index].key_hash, 8).tail();
      index == 0 ? cursor.seek(prefix) : advance_to(cursor, prefix);
      VersionValue version;
      const bool held = cursor.within(prefix) && codec::Reader(cursor.value()).read(version) &&
                        version.digest == offered[index].digest;
      held ? cursor.next() : lacking.push_back(index);
    }
    return lacking;
  };
  return scan<std::vector<std::uint32_t>>(store, std::move(walk));
}

}  // namespace kindred
