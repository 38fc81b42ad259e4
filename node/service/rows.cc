#include "node/service/rows.h"

#include <algorithm>

#include "node/coordinator/requests.h"
#include "node/scan/scanner.h"
#include "node/service/deadline.h"
#include "node/service/lost_values.h"
#include "node/service/service.h"
#include "proto/context.h"

namespace kindred {
namespace {

constexpr std::uint32_t kKeysInPage = 1000;
constexpr std::uint32_t kObjectsInPage = 200;

// A client's regular expression may be slow, so a page ends after this long and lets the shard do other work.
constexpr Duration kLongestFiltering = std::chrono::milliseconds(20);

// Takes the wanted rows, and moves the selection past the page.
Result<Page<Row>> advance(RowSelection& selection, ScanPage scanned, const ShardContext& shard) {
  const Loop& loop = shard.loop;
  const WallTime now = shard.earliest_time();
  const Instant pause_at = loop.now() + kLongestFiltering;
  ScanRequest& scan = selection.scan;
  selection.partial = selection.partial || scanned.partial;
  Page<Row> page{.last = !scanned.next, .partial = selection.partial};
  scan.after = std::move(scanned.next);
  bool out_of_time = false;
  for (auto next = scanned.rows.begin(); next != scanned.rows.end() && !out_of_time; ++next) {
    ScanRow& found = *next;
    if (selection.filter) {
      const bool wanted = selection.filter(found.position);
      out_of_time = loop.now() > pause_at;
      if (out_of_time) {
        scan.after = found.position;
        page.last = false;
      }
      if (!wanted) continue;
    }
    Row row{std::move(found.position.term), std::move(found.position.key)};
    if (scan.with_objects) {
      row.object = show({scan.bucket, row.key}, std::move(found.object), selection.keep_siblings, now);
      if (!row.object.found()) continue;
      if (row.object.is_lost() && !selection.allow_lost) return value_is_lost(*shard.view, {scan.bucket, row.key});
    }
    const Row& taken = page.items.emplace_back(std::move(row));
    if (selection.limit && --*selection.limit == 0) {
      page.last = true;
      page.continuation = encode_continuation(scan.bucket, scan.index, {taken.term, taken.key});
      break;
    }
  }
  return page;
}

}  // namespace

Error answer_would_be_partial() {
  return {ErrorCode::unavailable, "the answer would lack keys that may have been lost: " + std::string(kLossAdvice)};
}

Pages<Row> select_rows(Service& service, RowSelection selection) {
  const Deadline deadline(service.shard().loop, selection.timeout);
  const auto rest = std::make_shared<RowSelection>(std::move(selection));
  return deadline.limit<Row>([&service, rest](Callback<Page<Row>> done) {
    rest->scan.limit = rest->scan.with_objects ? kObjectsInPage : kKeysInPage;
    if (rest->limit && !rest->filter) rest->scan.limit = std::min(rest->scan.limit, *rest->limit);
    service.scanner().scan(rest->scan, [&service, rest, done = std::move(done)](Result<ScanPage> scanned) {
      if (!scanned) return done(scanned.error());
      if (scanned->partial && !rest->accept_partial) return done(answer_would_be_partial());
      done(advance(*rest, *std::move(scanned), service.shard()));
    });
  });
}

}  // namespace kindred
