#include "node/service/range_read.h"

#include "chat/message.h"
#include "node/service/key_range.h"
#include "node/service/service.h"

namespace kindred {
namespace {

constexpr std::uint32_t kDefaultLimit = 100;
constexpr std::uint32_t kHighestLimit = 10'000;
constexpr std::size_t kEnoughBytes = 8 * kMiB;

void fill(Pages<Row> pages, std::vector<Row> rows, std::size_t bytes, Callback<RangeReply> done) {
  pages([pages, rows = std::move(rows), bytes, done = std::move(done)](Result<Page<Row>> page) mutable {
    if (!page) return done(page.error());
    for (Row& row : page->items) {
      if (bytes >= kEnoughBytes) return done(RangeReply{std::move(rows), true});
      bytes += row.size();
      rows.push_back(std::move(row));
    }
    if (page->last) return done(RangeReply{std::move(rows), !page->continuation.empty()});
    fill(std::move(pages), std::move(rows), bytes, std::move(done));
  });
}

}  // namespace

void read_range(Service& service, RangeRead request, Callback<RangeReply> done) {
  const Result<BucketRules> rules = service.rules_for(request.bucket);
  if (!rules) return done(rules.error());
  const Result<ReadRequest> read = plan_read({}, *rules, request.options);
  if (!read) return done(read.error());
  const std::uint32_t limit = request.limit.value_or(kDefaultLimit);
  if (limit == 0 || limit > kHighestLimit) {
    return done(Error{ErrorCode::invalid, fmt::format("a range's limit must be from 1 to {}", kHighestLimit)});
  }
  const Limits& limits = service.shard().options.limits;
  if (Status fits = check_bound(request.after, limits); !fits) return done(fits.error());
  Result<KeyRange> range = bounded({.first = request.first, .last = request.last, .prefix = request.prefix}, limits);
  if (!range) return done(range.error());
  request.first = std::move(range->first);
  request.last = std::move(range->last);
  if (rules->retention.count() > 0) {
    const WallTime oldest = std::max(service.shard().earliest_time() - rules->retention, WallTime());
    if (rules->document_kind == chat::kMessageFormat.kind) {
      request.first = std::max(request.first.value_or(""), chat::key_of(chat::first_id_at(oldest)));
    }
    done = [oldest, done = std::move(done)](Result<RangeReply> reply) {
      if (reply) reply->retained_from = oldest;
      done(std::move(reply));
    };
  }
  if (request.first && request.last && *request.first > *request.last) return done(RangeReply{});

  RowSelection selection{.scan = {.bucket = std::move(request.bucket),
                                  .first = std::move(request.first),
                                  .last = std::move(request.last),
                                  .backwards = request.backwards,
                                  .with_objects = !request.keys_only,
                                  .owners_needed = read->quorum.r},
                         .keep_siblings = request.options.keep_siblings || rules->keeps_siblings,
                         .limit = limit,
                         .timeout = read->timeout,
                         .allow_lost = request.allow_lost};
  if (request.after) selection.scan.after = ScanPosition{.key = *std::move(request.after)};
  fill(select_rows(service, std::move(selection)), {}, 0, std::move(done));
}

}  // namespace kindred
