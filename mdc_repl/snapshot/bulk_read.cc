#include <numeric>
#include <set>

#include "mdc_repl/snapshot/bulk.h"
#include "mdc_repl/snapshot/copies.h"
#include "node/replica/messages.h"
#include "node/runtime/async.h"
#include "node/scan/listings.h"
#include "node/service/service.h"

namespace kindred::snapshot {
namespace {

constexpr std::uint64_t kListingBytes = 16 * kMiB;  // For all shards together.
constexpr std::size_t kFetchesAtOnce = 32;

std::string prefix_of(const Scope& scope) { return scope.type ? sort_prefix(*scope.type, scope.bucket) : ""; }

// The numbers of copies that keys in the scope can have.
std::set<std::uint32_t> copy_counts(const CopyCounts& copies, const Scope& scope) {
  std::set<std::uint32_t> counts{
      copies.of({scope.type.value_or(std::string(kDefaultType)), scope.bucket.value_or("")})};
  for (const auto& [bucket, count] : copies.overrides) {
    if (scope.touches(bucket)) counts.insert(count);
  }
  return counts;
}

// Reads one page. Strays are listed in a round of their own, before the owners are asked: a stray is dropped only once
// the owners have it, so a write that is being handed over is seen in one round or the other.
class PageRead : public std::enable_shared_from_this<PageRead> {
 public:
  PageRead(ShardContext& shard, ReadEntries request, Callback<EntryPage> done)
      : shard_(shard), view_(*shard.view), request_(std::move(request)), done_(std::move(done)) {}

  void start() {
    list(true, then([this] { list(false, then([this] { merge(); })); }));
  }

 private:
  struct Sighting {
    ListedCopy copy;
    Target shard;
  };
  using Sightings = std::span<Sighting>;

  // A version that differs from the one in an entry, and was not sent with its listing.
  struct Fetch {
    std::size_t entry;
    Target shard;
  };

  Callback<Ok> then(Task step) {
    return on_success<Ok>(done_, [self = shared_from_this(), step = std::move(step)](Ok) {
      if (self->shard_.view->config == self->view_.config) return step();
      self->done_(Error{ErrorCode::unavailable, "the cluster kept changing while it was read"});
    });
  }

  void list(bool strays_only, Callback<Ok> listed) {
    const std::uint64_t budget = std::clamp<std::uint64_t>(kListingBytes / shards_.size(), 32 * kKiB, kMiB);
    const ListCopies message{prefix_of(request_.scope), request_.after, budget, strays_only};
    const auto ask = [this, message](std::size_t index, const Callback<Ok>& next) {
      shard_.rpc.call(shards_[index], message, on_success<CopyListing>(next, [this, index, next](CopyListing listing) {
                        record(index, std::move(listing));
                        next(Ok{});
                      }));
    };
    for_each_index(shards_.size(), shards_.size(), ask, std::move(listed));
  }

  void record(std::size_t index, CopyListing listing) {
    for (ListedCopy& copy : listing.copies) sightings_.push_back({std::move(copy), shards_[index]});
    if (listing.reached && (!page_.next || *listing.reached < *page_.next)) page_.next = listing.reached;
    unfilled_[index] = std::move(listing.unfilled);
  }

  Status check_coverage() {
    std::vector<Arc> arcs(kArcCount);
    std::iota(arcs.begin(), arcs.end(), Arc{0});
    std::vector<Result<ShardListing>> replies;
    for (const ArcSet& unfilled : unfilled_) replies.emplace_back(ShardListing{.unfilled = unfilled});
    const Listings heard(view_.config, shards_, std::move(replies));
    for (const std::uint32_t copies : copy_counts(view_.config->placement.copies, request_.scope)) {
      if (heard.check_coverage(arcs, copies, owners_to_hear(view_, copies))) continue;
      std::string absent;
      for (const std::string& name : page_.absent_members) absent += (absent.empty() ? "" : ", ") + name;
      return Error{ErrorCode::unavailable,
                   fmt::format("acknowledged writes could be missed: too few owners answer for keys with n_val {}, "
                               "as {} is down or refilling; try again when `kindred status` shows all well",
                               copies, absent.empty() ? "a member" : absent)};
    }
    return Ok{};
  }

  [[nodiscard]] bool is_refilling(const Member& member) const {
    const Placement& placement = view_.config->placement;
    for (std::size_t index = 0; index < shards_.size(); ++index) {
      if (shards_[index].node != member.id || unfilled_[index].empty()) continue;
      for (std::size_t arc = shards_[index].slot; arc < kArcCount; arc += member.shards) {
        const Arc held = static_cast<Arc>(arc);
        if (unfilled_[index].contains(held) && placement.rank(member.seat, held) < placement.copies.most()) return true;
      }
    }
    return false;
  }

  void merge() {
    for (const Member& member : view_.config->members) {
      if (!view_.is_up(member.id) || is_refilling(member)) page_.absent_members.push_back(member.name);
    }
    if (const Status covered = check_coverage(); !covered) return done_(covered.error());

    // For each key, copies that came with their object go first.
    std::ranges::sort(sightings_, [](const Sighting& a, const Sighting& b) {
      const int order = a.copy.name.compare(b.copy.name);
      return order != 0 ? order < 0 : a.copy.object.size() > b.copy.object.size();
    });
    auto first = sightings_.begin();
    while (first != sightings_.end() && !(page_.next && first->copy.name > *page_.next)) {
      const auto end =
          std::find_if(first, sightings_.end(), [&](const Sighting& s) { return s.copy.name != first->copy.name; });
      if (const Status added = add_entry({first, end}); !added) return done_(added.error());
      first = end;
    }
    for_each_index(
        fetches_.size(), kFetchesAtOnce, [this](std::size_t index, const Callback<Ok>& next) { fetch(index, next); },
        then([this] { finish(); }));
  }

  Status add_entry(Sightings copies) {
    Entry& entry = page_.entries.emplace_back(Entry{key_with_sort_name(copies.front().copy.name)});
    for (auto sighting = copies.begin(); sighting != copies.end(); ++sighting) {
      ListedCopy& copy = sighting->copy;
      if (std::any_of(copies.begin(), sighting, [&](const Sighting& s) { return s.copy.digest == copy.digest; })) {
        continue;
      }
      if (copy.object.empty()) {
        fetches_.push_back({page_.entries.size() - 1, sighting->shard});
      } else if (entry.encoded.empty()) {
        entry.live = copy.live;
        entry.encoded = std::move(copy.object);
      } else if (Status merged = merge_into(entry, std::move(copy.object)); !merged) {
        return merged;
      }
    }
    return Ok{};
  }

  Status merge_into(Entry& entry, std::string encoded) {
    Result<Object> held = entry.encoded.empty() ? Object{} : entry.object();
    if (!held) return held.error();
    Result<Object> other = Entry{.key = entry.key, .encoded = std::move(encoded)}.object();
    if (!other) return other.error();
    held->merge(*std::move(other));
    entry = Entry::of(entry.key, *held, shard_.earliest_time());
    if (held->siblings.empty()) entry.encoded.clear();
    return Ok{};
  }

  void fetch(std::size_t index, const Callback<Ok>& next) {
    Entry& entry = page_.entries[fetches_[index].entry];
    const auto take = [this, &entry, next](const CopyReport& report) {
      if (!report.object.empty()) return next(merge_into(entry, std::string(report.object)));
      // Its tombstone has just been removed, so any value that another shard listed before that is out of date.
      if (!entry.live) return next(Ok{});
      next(Error{ErrorCode::unavailable, describe(entry.key) + " kept changing while it was read"});
    };
    shard_.rpc.call(fetches_[index].shard, ReadCopy{entry.key, true}, on_success<CopyReport>(next, take));
  }

  void finish() {
    std::erase_if(page_.entries, [](const Entry& entry) { return entry.encoded.empty(); });
    done_(std::move(page_));
  }

  ShardContext& shard_;
  const ClusterView view_;
  const ReadEntries request_;
  const Callback<EntryPage> done_;
  const std::vector<Target> shards_ = shards_of_members_up(view_);
  std::vector<ArcSet> unfilled_{shards_.size()};
  std::vector<Sighting> sightings_;
  std::vector<Fetch> fetches_;
  EntryPage page_;
};

}  // namespace

void answer(Service& service, ReadEntries request, const Callback<EntryPage>& done) {
  const Status known = service.check_type(request.scope.type.value_or(std::string(kDefaultType)));
  if (!known) return done(known.error());
  std::make_shared<PageRead>(service.shard(), std::move(request), done)->start();
}

}  // namespace kindred::snapshot
