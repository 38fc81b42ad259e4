#include "node/monitor/census.h"

#include <algorithm>
#include <set>
#include <utility>

#include "crdt/chat/envelope.h"
#include "node/cluster/stored_properties.h"
#include "node/replica/replica.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::uint64_t kCheckedBytesPerSecond = 4 * kMiB;

struct Check {
  Outliers found;
  std::uint64_t bytes = 0;
};

// A sibling with a lineage was read when it was stored.
std::size_t unreadable_siblings(const ClusterView& view, const ObjectKey& key, const Object& object) {
  const chat::Format* format = document_format(stored_properties(view, key.bucket));
  if (format == nullptr) return 0;
  return std::ranges::count_if(object.siblings, [format](const Sibling& sibling) {
    return !sibling.deleted && sibling.lineage.empty() && !chat::decode(*format, sibling.content.value);
  });
}

Check measure_again(const Outliers& known, const ClusterView& view, Cursor& cursor) {
  std::set<std::string> rows;
  for (const Ranking* ranking : {&known.largest, &known.most_siblings, &known.unreadable}) {
    for (const RankedKey& ranked : ranking->keys) rows.insert(RowName(Table::live).key(ranked.key));
  }
  Check check;
  for (const std::string& row : rows) {
    cursor.seek(row);
    if (!cursor.valid()) break;
    Census::examine(cursor, view, check.found);
    check.bytes += cursor.value().size();
  }
  return check;
}

}  // namespace

Census::Census(ShardContext& shard, Store& store, Replica& replica) : shard_(shard), store_(store) {
  replica.on_applied([this](const ObjectKey& key, const OpenCopy& copy) { news_.offer(key, copy.object); });
}

void Census::examine(const Cursor& cursor, const ClusterView& view, Outliers& found) {
  if (!cursor.row().starts_with(static_cast<char>(Table::live))) return;
  const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
  if (!value) return;
  const Result<Object> object = codec::decode<Object>(value->object);
  if (!object) return;
  const ObjectKey key = RowParts(cursor.row().substr(1)).key();
  found.offer(key, *object);
  if (const std::size_t count = unreadable_siblings(view, key, *object)) found.unreadable.offer(key, count);
}

void Census::report(const std::function<void(const Outliers&)>& done) {
  if (checking_) return done(known_);
  known_.merge(std::exchange(news_, {}));
  if (shard_.loop.now() < next_check_ || store_.halted()) return done(known_);
  checking_ = true;
  const auto finish = [this, done](const Result<Check>& check) {
    checking_ = false;
    if (check) known_ = check->found;
    next_check_ = shard_.loop.now() + Duration((check ? check->bytes : 0) * 1'000'000 / kCheckedBytesPerSecond);
    done(known_);
  };
  store_.database().scan<Check>(
      [known = known_, view = *shard_.view](Cursor& cursor) { return measure_again(known, view, cursor); }, finish);
}

}  // namespace kindred
