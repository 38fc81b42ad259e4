#include "node/monitor/census.h"

#include <set>
#include <utility>

#include "node/replica/replica.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::uint64_t kCheckedBytesPerSecond = 4 * kMiB;

struct Check {
  Outliers found;
  std::uint64_t bytes = 0;
};

Check measure_again(const Outliers& known, Cursor& cursor) {
  std::set<std::string> rows;
  for (const Ranking* ranking : {&known.largest, &known.most_siblings}) {
    for (const RankedKey& ranked : ranking->keys) rows.insert(RowName(Table::live).key(ranked.key));
  }
  Check check;
  for (const std::string& row : rows) {
    cursor.seek(row);
    if (!cursor.valid()) break;
    Census::examine(cursor, check.found);
    check.bytes += cursor.value().size();
  }
  return check;
}

}  // namespace

Census::Census(Loop& loop, Store& store, Replica& replica) : loop_(loop), store_(store) {
  replica.on_applied([this](const ObjectKey& key, const OpenCopy& copy) { news_.offer(key, copy.object); });
}

void Census::examine(const Cursor& cursor, Outliers& found) {
  if (!cursor.row().starts_with(static_cast<char>(Table::live))) return;
  const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
  if (!value) return;
  const Result<Object> object = codec::decode<Object>(value->object);
  if (object) found.offer(RowParts(cursor.row().substr(1)).key(), *object);
}

void Census::report(const std::function<void(const Outliers&)>& done) {
  if (checking_) return done(known_);
  known_.merge(std::exchange(news_, {}));
  if (loop_.now() < next_check_ || store_.halted()) return done(known_);
  checking_ = true;
  const auto finish = [this, done](const Result<Check>& check) {
    checking_ = false;
    if (check) known_ = check->found;
    next_check_ = loop_.now() + Duration((check ? check->bytes : 0) * 1'000'000 / kCheckedBytesPerSecond);
    done(known_);
  };
  store_.database().scan<Check>([known = known_](Cursor& cursor) { return measure_again(known, cursor); }, finish);
}

}  // namespace kindred
