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

// Takes the rows, and moves the selection past the page.
Result<Page<Row>> advance(RowSelection& selection, ScanPage scanned, const ShardContext& shard) {
  const WallTime now = shard.earliest_time();
  ScanRequest& scan = selection.scan;
  selection.partial = selection.partial || scanned.partial;
  Page<Row> page{.last = !scanned.next, .partial = selection.partial};
  scan.after = std::move(scanned.next);
  for (ScanRow& found : scanned.rows) {
    Row row{std::move(found.position.term), std::move(found.position.key), {}, found.bytes};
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

// Keeps the rows that match. The page ends early if the filter did not get through it.
Async<ScanPage> filtered(Loop& loop, std::shared_ptr<RowSelection> selection, ScanPage scanned) {
  const auto page = std::make_shared<ScanPage>(std::move(scanned));
  Async<std::vector<bool>> matching = offloaded<std::vector<bool>>(
      loop, Lane::compute, [selection, page] { return selection->filter->match(page->rows); });
  const std::vector<bool> matches = co_await std::move(matching);

  ScanPage kept{.next = std::move(page->next), .partial = page->partial};
  if (matches.size() < page->rows.size()) kept.next = page->rows[matches.size() - 1].position;
  for (std::size_t index = 0; index < matches.size(); ++index) {
    if (matches[index]) kept.rows.push_back(std::move(page->rows[index]));
  }
  // Rows that were not looked at are listed again, so the next page asks for little more than this one used.
  if (!matches.empty()) selection->scan.limit = static_cast<std::uint32_t>(2 * matches.size());
  co_return kept;
}

Async<Page<Row>> next_rows(Service& service, std::shared_ptr<RowSelection> rest) {
  ShardContext& shard = service.shard();
  ScanRequest& scan = rest->scan;
  scan.limit = std::min(rest->filter ? scan.limit : rest->limit.value_or(kKeysInPage),
                        scan.with_objects ? kObjectsInPage : kKeysInPage);
  Async<ScanPage> scanning(std::bind_front(&Scanner::scan, &service.scanner(), scan));
  ScanPage scanned = co_await std::move(scanning);
  if (scanned.partial && !rest->accept_partial) co_return answer_would_be_partial();
  if (rest->filter) scanned = co_await filtered(shard.loop, rest, std::move(scanned));
  co_return advance(*rest, std::move(scanned), shard);
}

}  // namespace

Error answer_would_be_partial() {
  return {ErrorCode::unavailable, "the answer would lack keys that may have been lost: " + std::string(kLossAdvice)};
}

Pages<Row> select_rows(Service& service, RowSelection selection) {
  const Deadline deadline(service.shard().loop, selection.timeout);
  const auto rest = std::make_shared<RowSelection>(std::move(selection));
  return deadline.limit<Row>(
      [&service, rest](Callback<Page<Row>> done) { next_rows(service, rest).then(std::move(done)); });
}

}  // namespace kindred
