#include "node/service/rows.h"

#include <algorithm>

#include "node/scan/scanner.h"
#include "node/service/service.h"
#include "proto/context.h"

namespace kindred {
namespace {

constexpr std::uint32_t kKeysInPage = 1000;
constexpr std::uint32_t kObjectsInPage = 200;

// Takes the wanted rows, and moves the selection past the page.
Page<Row> advance(RowSelection& selection, ScanPage scanned, WallTime now) {
  ScanRequest& scan = selection.scan;
  Page<Row> page{.last = !scanned.next};
  scan.after = std::move(scanned.next);
  for (ScanRow& found : scanned.rows) {
    if (selection.filter && !selection.filter(found.position)) continue;
    Row row{std::move(found.position.term), std::move(found.position.key)};
    if (scan.with_objects) {
      row.object = show({scan.bucket, row.key}, std::move(found.object), selection.keep_siblings, now);
      if (!row.object.found()) continue;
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

Pages<Row> select_rows(Service& service, RowSelection selection) {
  const Deadline deadline(service, selection.timeout);
  return [&service, deadline, rest = std::make_shared<RowSelection>(std::move(selection))](Callback<Page<Row>> done) {
    if (Status in_time = deadline.check(); !in_time) return done(in_time.error());
    rest->scan.limit = rest->scan.with_objects ? kObjectsInPage : kKeysInPage;
    if (rest->limit && !rest->filter) rest->scan.limit = std::min(rest->scan.limit, *rest->limit);
    service.scanner().scan(rest->scan, [&service, rest, done = std::move(done)](Result<ScanPage> scanned) {
      if (!scanned) return done(scanned.error());
      done(advance(*rest, *std::move(scanned), service.shard().loop.wall_time()));
    });
  };
}

Deadline::Deadline(Service& service, Duration timeout) : service_(service) {
  if (timeout > Duration::zero()) end_ = service.shard().loop.now() + timeout;
}

Status Deadline::check() const {
  if (end_ && service_.shard().loop.now() > *end_) return Error{ErrorCode::timeout, "timeout"};
  return Ok{};
}

}  // namespace kindred
