#include "node/scan/scanner.h"

#include <algorithm>
#include <numeric>

#include "node/coordinator/coordinator.h"
#include "node/runtime/async.h"
#include "node/scan/listings.h"
#include "node/view/stored_properties.h"

namespace kindred {
namespace {

constexpr std::size_t kScansAtOnce = 1024;
constexpr std::uint32_t kLargestPage = 5000;
constexpr std::size_t kReadsAtOnce = 16;

// An index lists no objects, so each is read. Past this, the page ends with the reads that are under way.
constexpr std::size_t kMostBytesRead = 4 * kMiB;

// Each long page costs every shard milliseconds, so listings take turns, and other requests get in between.
constexpr std::uint32_t kLongPage = 500;
constexpr std::size_t kLongPagesAtOnce = 1;

std::vector<Arc> all_arcs() {
  std::vector<Arc> arcs(kArcCount);
  std::iota(arcs.begin(), arcs.end(), Arc{0});
  return arcs;
}

std::uint32_t fewest_copies(const CopyCounts& counts, const std::string& type) {
  std::uint32_t fewest = counts.of({type, ""});
  for (const auto& [scope, copies] : counts.overrides) {
    if (scope.type == type) fewest = std::min(fewest, copies);
  }
  return fewest;
}

// A range of keys that share their placement prefix lies in one arc.
std::optional<Arc> only_arc(const ClusterConfig& config, const ScanRequest& request) {
  const BucketType* type = config.active_type(request.bucket.type);
  const std::size_t prefix = type == nullptr ? 0 : type->placement_prefix;
  if (prefix == 0 || !request.index.empty() || !request.first || !request.last || request.first->size() < prefix ||
      request.first->compare(0, prefix, *request.last, 0, prefix) != 0) {
    return std::nullopt;
  }
  return config.arc_of({request.bucket, *request.first});
}

// With an owner down, any member may be standing in for it.
std::vector<Target> shards_for(const ClusterView& view, const BucketId& bucket, Arc arc) {
  const auto up = [&view](const Member* member) { return member != nullptr && view.is_up(member->id); };
  std::vector<Seat> seats = view.config->placement.layout.preference_list(arc);
  const std::size_t owners = view.config->placement.owners(bucket, arc).size();
  std::vector<Target> shards;
  for (const Seat seat : seats) {
    const Member* member = view.config->member(seat);
    if (up(member) && shards.size() < owners) shards.push_back({member->id, arc % member->shards});
  }
  return shards;
}

// Whether a reader of this object would see a live sibling that belongs at this position.
bool belongs(const Object& object, const ScanRequest& request, const ScanPosition& position, bool siblings,
             WallTime now) {
  const auto matches = [&](const Sibling& sibling) {
    const std::vector<IndexEntry>& entries = sibling.content.indexes;
    return !sibling.is_tombstone(now) &&
           (request.index.empty() ||
            std::count(entries.begin(), entries.end(), IndexEntry{request.index, position.term}) > 0);
  };
  if (object.siblings.empty()) return false;
  return siblings ? std::any_of(object.siblings.begin(), object.siblings.end(), matches) : matches(object.winner(now));
}

// Turns candidates into rows. Those that the owners did not agree on are read, as are those that have lost a
// sibling, since only one owner sent its object.
void settle(ShardContext& shard, Coordinator& coordinator, ScanRequest request, Listings::Merged merged, bool partial,
            const Callback<ScanPage>& done) {
  struct Page {
    ScanRequest request;
    Listings::Merged merged;
    bool siblings;
    std::vector<std::optional<Object>> objects;  // Empty for a candidate that is not there after all.
    std::size_t bytes_read = 0;
  };
  const bool siblings = keeps_siblings(*shard.view, request.bucket);
  const std::size_t count = merged.candidates.size();
  auto page = std::make_shared<Page>(
      Page{std::move(request), std::move(merged), siblings, std::vector<std::optional<Object>>(count)});

  const auto settle_one = [&shard, &coordinator, page](std::size_t index, const Callback<Ok>& next) {
    if (page->bytes_read > kMostBytesRead && index < page->objects.size()) {
      page->objects.resize(index);
      page->merged.next = page->merged.candidates[index - 1].position;
    }
    if (index >= page->objects.size()) return next(Ok{});
    const Listings::Candidate& candidate = page->merged.candidates[index];
    Result<Object> listed = page->request.with_objects ? codec::decode<Object>(candidate.object) : Object{};
    if (candidate.agreed && listed && !listed->has_lost_sibling()) {
      page->objects[index] = std::move(*listed);
      return next(Ok{});
    }
    coordinator.read({{page->request.bucket, candidate.position.key}, {.r = kMaxCopies}},
                     on_success<ReadResult>(next, [&shard, page, index, next](ReadResult read) {
                       const ScanPosition& position = page->merged.candidates[index].position;
                       if (page->request.with_objects) page->bytes_read += read.object.size();
                       if (belongs(read.object, page->request, position, page->siblings, shard.earliest_time())) {
                         page->objects[index] = page->request.with_objects ? std::move(read.object) : Object{};
                       }
                       next(Ok{});
                     }));
  };
  for_each_index(
      count, kReadsAtOnce, settle_one, on_success<Ok>(done, [page, partial, done](Ok) {
        ScanPage result{{}, page->merged.next, partial};
        for (std::size_t index = 0; index < page->objects.size(); ++index) {
          if (!page->objects[index]) continue;
          Listings::Candidate& candidate = page->merged.candidates[index];
          result.rows.push_back({std::move(candidate.position), std::move(*page->objects[index]), candidate.bytes});
        }
        done(std::move(result));
      }));
}

}  // namespace

// Fails with ErrorCode::conflict if the configuration changed meanwhile, since the owners may then be others.
template <typename Request>
void Scanner::ask(std::vector<Target> shards, const Request& request, Callback<Listings> done) {
  if (under_way_ >= kScansAtOnce) return done(Error{ErrorCode::overload, "overload"});
  ++under_way_;
  gather<ShardListing>(
      shards.size(),
      [this, shards, request](std::size_t index, Callback<ShardListing> reply) {
        shard_.rpc.call(shards[index], request, std::move(reply));
      },
      [this, shards, config = shard_.view->config, done = std::move(done)](std::vector<Result<ShardListing>> replies) {
        --under_way_;
        if (shard_.view->config != config) return done(Error{ErrorCode::conflict, "the cluster has changed"});
        done(Listings(config, shards, std::move(replies)));
      });
}

void Scanner::scan(ScanRequest request, Callback<ScanPage> done) {
  request.limit = std::clamp<std::uint32_t>(request.limit, 1, kLargestPage);
  const auto start = [this, request](const Callback<ScanPage>& reply) {
    shard_.view.when_ready(on_success<Ok>(reply, [this, request, reply](Ok) { scan_when_room(request, reply); }));
  };
  const bool may_be_narrow = !request.after && (request.first || request.last);
  if (request.limit < kLongPage || may_be_narrow || only_arc(*shard_.view->config, request)) return start(done);
  if (long_pages_waiting_.size() >= kScansAtOnce) return done(Error{ErrorCode::overload, "overload"});
  long_pages_waiting_.emplace_back([this, start, done = std::move(done)] {
    start([this, done](Result<ScanPage> page) {
      --long_pages_under_way_;
      shard_.loop.post([this] { start_long_pages(); });
      done(std::move(page));
    });
  });
  start_long_pages();
}

void Scanner::start_long_pages() {
  if (long_pages_waiting_.empty() || long_pages_under_way_ >= kLongPagesAtOnce) return;
  const Task start = std::move(long_pages_waiting_.front());
  long_pages_waiting_.pop_front();
  ++long_pages_under_way_;
  start();
}

void Scanner::scan_when_room(const ScanRequest& request, const Callback<ScanPage>& done) {
  shard_.reply_memory->reserve_page(
      on_success<ReplyMemory::Lease>(done, [this, request, done](ReplyMemory::Lease room) {
        scan_when_ready(request, [room = std::move(room), done](Result<ScanPage> page) { done(std::move(page)); });
      }));
}

void Scanner::scan_when_ready(ScanRequest request, const Callback<ScanPage>& done) {
  const ClusterView& view = *shard_.view;
  const std::optional<Arc> arc = only_arc(*view.config, request);
  const std::uint32_t copies = view.config->placement.copies.of(request.bucket);
  std::vector<Target> shards = arc ? shards_for(view, request.bucket, *arc) : shards_of_members_up(view);

  // Each shard holds only its share of a page. Asking for twice that seldom leaves the page short.
  ScanShard message{request};
  const std::size_t share = std::size_t{2} * request.limit * copies / std::max<std::size_t>(shards.size(), 1) + 16;
  message.request.limit = static_cast<std::uint32_t>(std::min<std::size_t>(request.limit, share));

  ask(std::move(shards), message, [this, request = std::move(request), arc, copies, done](Result<Listings> listings) {
    if (!listings && listings.error().code == ErrorCode::conflict) return scan_when_ready(request, done);
    if (!listings) return done(listings.error());
    const std::vector<Arc> arcs = arc ? std::vector{*arc} : all_arcs();
    const Status covered = listings->check_coverage(arcs, copies, request.owners_needed);
    if (!covered) return done(covered.error());
    settle(shard_, coordinator_, request, listings->merge(request), listings->may_lack_keys(arcs, copies), done);
  });
}

Async<bool> Scanner::has_live_key(BucketId bucket) {
  ScanRequest request{.bucket = std::move(bucket), .limit = 4};
  while (true) {
    Async<ScanPage> next_page(std::bind_front(&Scanner::scan, this, request));
    const ScanPage page = co_await std::move(next_page);
    if (!page.rows.empty() || !page.next) co_return !page.rows.empty();
    request.after = page.next;
    co_await yield(shard_.loop);
  }
}

void Scanner::list_buckets(std::string type, std::optional<std::string> after, Callback<BucketPage> done) {
  const ListShardBuckets request{std::move(type), std::move(after)};
  const auto confirm = [this, request, done](Result<Listings> listings) {
    if (!listings && listings.error().code == ErrorCode::conflict)
      return list_buckets(request.type, request.after, done);
    if (!listings) return done(listings.error());
    const std::uint32_t copies = fewest_copies(shard_.view->config->placement.copies, request.type);
    if (const Status covered = listings->check_coverage(all_arcs(), copies, 1); !covered) return done(covered.error());

    const Listings::Merged merged = listings->merge_buckets(request.type);
    auto page = std::make_shared<BucketPage>();
    std::vector<std::size_t> in_doubt;
    for (const Listings::Candidate& candidate : merged.candidates) {
      if (!candidate.agreed) in_doubt.push_back(page->names.size());
      page->names.push_back(candidate.position.key);
    }
    for (const std::uint32_t count : shard_.view->config->copy_counts()) {
      page->partial = page->partial || (count >= copies && listings->may_lack_keys(all_arcs(), count));
    }
    if (merged.next) page->next = merged.next->key;
    const auto confirm_one = [this, page, in_doubt, type = request.type](std::size_t nth, const Callback<Ok>& next) {
      const std::size_t index = in_doubt[nth];
      has_live_key({type, page->names[index]}).then(on_success<bool>(next, [page, index, next](bool found) {
        if (!found) page->names[index].clear();
        next(Ok{});
      }));
    };
    for_each_index(in_doubt.size(), kReadsAtOnce, confirm_one, on_success<Ok>(done, [page, done](Ok) {
                     std::erase(page->names, "");
                     done(std::move(*page));
                   }));
  };
  shard_.view.when_ready(on_success<Ok>(
      done, [this, request, confirm](Ok) { ask(shards_of_members_up(*shard_.view), request, confirm); }));
}

}  // namespace kindred
