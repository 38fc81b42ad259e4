#include <numeric>
#include <set>

#include "mdc_repl/snapshot/bulk.h"
#include "mdc_repl/snapshot/copies.h"
#include "node/coordinator/coordinator.h"
#include "node/peer/async_call.h"
#include "node/replica/messages.h"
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
class PageRead {
 public:
  PageRead(Service& service, ReadEntries request)
      : shard_(service.shard()),
        coordinator_(service.coordinator()),
        view_(*shard_.view),
        request_(std::move(request)) {}

  Async<EntryPage> run() {
    for (const bool strays_only : {true, false}) {
      const auto ask = [&](std::size_t index) { return list(index, strays_only); };
      co_await for_each_index(shards_.size(), shards_.size(), ask);
      co_await check_same_config();
    }
    co_await merge();
    const auto fetch_one = [this](std::size_t index) {
      return Async<Ok>(std::bind_front(&PageRead::fetch, this, fetches_[index]));
    };
    co_await for_each_index(fetches_.size(), kFetchesAtOnce, fetch_one);
    co_await heal_lost_entries();
    co_await check_same_config();
    std::erase_if(page_.entries, [](const Entry& entry) { return entry.encoded.empty(); });
    co_return std::move(page_);
  }

 private:
  struct HeldCopy {
    ListedCopy copy;
    Target shard;
  };

  // A version that differs from the one in an entry, and was not sent with its listing.
  struct Fetch {
    std::size_t entry;
    Target shard;
  };

  [[nodiscard]] Status check_same_config() const {
    if (shard_.view->config == view_.config) return Ok{};
    return Error{ErrorCode::unavailable, "the cluster kept changing while it was read"};
  }

  Async<Ok> list(std::size_t index, bool strays_only) {
    const std::uint64_t budget = std::clamp<std::uint64_t>(kListingBytes / shards_.size(), 32 * kKiB, kMiB);
    const ListCopies message{prefix_of(request_.scope), request_.after, budget, strays_only};
    CopyListing listing = co_await async_call(shard_.rpc, shards_[index], message);
    for (ListedCopy& copy : listing.copies) copies_.push_back({std::move(copy), shards_[index]});
    if (listing.reached && (!page_.next || *listing.reached < *page_.next)) page_.next = listing.reached;
    heard_[index] = {.unfilled = std::move(listing.unfilled), .possibly_lost = std::move(listing.possibly_lost)};
    co_return Ok{};
  }

  Status check_coverage() {
    std::vector<Arc> arcs(kArcCount);
    std::iota(arcs.begin(), arcs.end(), Arc{0});
    const Listings heard(view_.config, shards_, {heard_.begin(), heard_.end()});
    for (const std::uint32_t copies : copy_counts(view_.config->placement.copies, request_.scope)) {
      page_.partial = page_.partial || heard.may_lack_keys(arcs, copies);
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
      if (shards_[index].node != member.id || heard_[index].unfilled.empty()) continue;
      for (std::size_t arc = shards_[index].slot; arc < kArcCount; arc += member.shards) {
        const Arc held = static_cast<Arc>(arc);
        if (heard_[index].unfilled.contains(held) && placement.rank(member.seat, held) < placement.copies.most())
          return true;
      }
    }
    return false;
  }

  Status merge() {
    for (const Member& member : view_.config->members) {
      if (!view_.is_up(member.id) || is_refilling(member)) page_.absent_members.push_back(member.name);
    }
    if (Status covered = check_coverage(); !covered) return covered;

    // For each key, copies that came with their object go first.
    std::ranges::sort(copies_, [](const HeldCopy& a, const HeldCopy& b) {
      const int order = a.copy.name.compare(b.copy.name);
      return order != 0 ? order < 0 : a.copy.object.size() > b.copy.object.size();
    });
    auto first = copies_.begin();
    while (first != copies_.end() && !(page_.next && first->copy.name > *page_.next)) {
      const auto end =
          std::find_if(first, copies_.end(), [&](const HeldCopy& s) { return s.copy.name != first->copy.name; });
      if (Status added = add_entry({first, end}); !added) return added;
      first = end;
    }
    return Ok{};
  }

  Status add_entry(std::span<HeldCopy> copies) {
    Entry& entry = page_.entries.emplace_back(Entry{key_with_sort_name(copies.front().copy.name)});
    for (auto held = copies.begin(); held != copies.end(); ++held) {
      ListedCopy& copy = held->copy;
      if (std::any_of(copies.begin(), held, [&](const HeldCopy& s) { return s.copy.digest == copy.digest; })) {
        continue;
      }
      if (copy.object.empty()) {
        fetches_.push_back({page_.entries.size() - 1, held->shard});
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

  // Not a coroutine, because the report's bytes last only as long as the callback.
  void fetch(const Fetch& version, const Callback<Ok>& done) {
    Entry& entry = page_.entries[version.entry];
    const auto take = [this, &entry, done](const CopyReport& report) {
      if (!report.object.empty()) return done(merge_into(entry, std::string(report.object)));
      // Its tombstone has just been removed, so any value that another shard listed before that is out of date.
      if (!entry.live) return done(Ok{});
      done(Error{ErrorCode::unavailable, describe(entry.key) + " kept changing while it was read"});
    };
    shard_.rpc.call(version.shard, ReadCopy{entry.key, true}, on_success<CopyReport>(done, take));
  }

  // Of the owners that listed one version, only one has sent it, and another may have the content that it has lost.
  Async<Ok> heal_lost_entries() {
    std::vector<Entry*> lost;
    for (Entry& entry : page_.entries) {
      if (entry.is_lost()) lost.push_back(&entry);
    }
    const auto heal_one = [&](std::size_t index) { return heal(*lost[index]); };
    co_return co_await for_each_index(lost.size(), kFetchesAtOnce, heal_one);
  }

  Async<Ok> heal(Entry& entry) {
    Async<ReadResult> reading([&](Callback<ReadResult> done) {
      coordinator_.read({entry.key, {.r = kMaxCopies}}, std::move(done));
    });
    const ReadResult read = co_await std::move(reading);
    co_return read.object.siblings.empty() ? Status(Ok{}) : merge_into(entry, codec::encode(read.object));
  }

  ShardContext& shard_;
  Coordinator& coordinator_;
  const ClusterView view_;
  const ReadEntries request_;
  const std::vector<Target> shards_ = shards_of_members_up(view_);
  std::vector<ShardListing> heard_{shards_.size()};  // Without rows.
  std::vector<HeldCopy> copies_;
  std::vector<Fetch> fetches_;
  EntryPage page_;
};

}  // namespace

void answer(Service& service, ReadEntries request, const Callback<EntryPage>& done) {
  const Status known = service.check_type(request.scope.type.value_or(std::string(kDefaultType)));
  if (!known) return done(known.error());
  const auto read = std::make_shared<PageRead>(service, std::move(request));
  read->run().then([read, done](Result<EntryPage> page) { done(std::move(page)); });
}

}  // namespace kindred::snapshot
