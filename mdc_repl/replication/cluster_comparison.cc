#include "mdc_repl/replication/cluster_comparison.h"

#include <utility>

#include "mdc_repl/replication/leftovers.h"
#include "mdc_repl/replication/linked_removals.h"
#include "node/peer/async_call.h"

namespace kindred::replication {
namespace {

constexpr std::size_t kArcsAtOnce = 8;  // Each takes several round trips, perhaps over a WAN.

}  // namespace

ClusterComparison::ClusterComparison(LinkedClusters& clusters, Store& store, Intake& intake,
                                     ClusterDestination& destination)
    : shard_(clusters.local()),
      clusters_(clusters),
      store_(store),
      intake_(intake),
      destination_(destination),
      job_(shard_.loop, shard_.log, "comparison with another cluster", shard_.options.repair_interval,
           [this] { return run(); }) {}

Async<Sent> ClusterComparison::compare(bool every_arc) {
  every_arc_wanted_ = every_arc_wanted_ || every_arc;
  co_await Async<Ok>([this](Callback<Ok> done) { job_.run_then(std::move(done)); });
  co_await destination_.open();
  if (this_pass_.complete) co_return this_pass_;
  co_return Error{ErrorCode::unavailable, "some keys have no owner that answers in the other cluster"};
}

bool ClusterComparison::is_first_owner(Arc arc) const {
  return shard_.view->is_first_up_among(shard_.view->config->placement.layout.owners(arc));
}

std::map<Target, GetDigests> ClusterComparison::plan(bool every_arc) {
  std::map<Target, GetDigests> requests;
  const bool may_have_leftovers = has_removed_without(*shard_.view->settings, destination_.cluster());
  for (const Arc arc : arcs_of(shard_)) {
    if (!every_arc && !is_first_owner(arc)) continue;
    const std::uint32_t rank = shard_.view->config->placement.rank(shard_.view->seat, arc);
    const std::uint64_t owned = store_.summaries().replicated(arc, rank + 1).keys();
    if (owned == 0 && !(may_have_leftovers && is_first_owner(arc))) continue;
    const std::optional<ClusterDestination::Owner> owner = destination_.owner_of(arc);
    const ArcScope scope{arc, owner ? std::max(rank, owner->rank) + 1 : UINT32_MAX};
    if (store_.summaries().replicated(arc, scope.fewest_copies).keys() < owned) this_pass_.complete = false;
    if (owner) requests[owner->shard].scopes.push_back(scope);
  }
  return requests;
}

Async<Ok> ClusterComparison::run() {
  const bool every_arc = std::exchange(every_arc_wanted_, false);
  digest_bytes_ += this_pass_.digest_bytes;
  this_pass_ = {.complete = destination_.is_open()};
  if (!destination_.is_open()) co_return Ok{};
  const Instant began = shard_.loop.now();
  const std::map<Target, GetDigests> planned = plan(every_arc);
  const std::vector<std::pair<Target, GetDigests>> requests(planned.begin(), planned.end());

  std::vector<Difference> differences;
  const auto find = [&](std::size_t index) {
    return find_differences(requests[index].first, requests[index].second, differences);
  };
  co_await for_each_index(requests.size(), requests.size(), find);
  const auto repair = [&](std::size_t index) { return reconcile(differences[index]); };
  co_await for_each_index(differences.size(), kArcsAtOnce, repair);
  record(began);
  co_return Ok{};
}

Async<std::vector<ClusterComparison::Digests>> ClusterComparison::exchange_digests(Target owner, GetDigests request) {
  this_pass_.digest_bytes += request.scopes.size() * sizeof(std::uint64_t);
  Result<GetDigests::Reply> theirs = co_await attempt(async_call(clusters_.remote().rpc, owner, request));
  if (theirs && theirs->size() != request.scopes.size()) theirs = Error{ErrorCode::damaged, "malformed reply"};
  if (!theirs) {
    destination_.note_failure(owner.node, theirs.error());
    co_return theirs.error();
  }
  std::vector<Digests> all;
  for (const auto& [arc, fewest] : request.scopes) {
    all.push_back({store_.summaries().replicated(arc, fewest).digest, (*theirs)[all.size()]});
  }
  co_return all;
}

Async<Ok> ClusterComparison::find_differences(Target owner, GetDigests request, std::vector<Difference>& differences) {
  const std::vector<Digests> all = co_await exchange_digests(owner, request);
  for (std::size_t place = 0; place < all.size(); ++place) {
    const ArcScope scope = request.scopes[place];
    const bool settled = all[place].ours == all[place].theirs || known_differences_[scope.arc] == all[place];
    settled ? reached_.insert(scope.arc) : differences.push_back({owner, scope, all[place]});
  }
  co_return Ok{};
}

Async<Ok> ClusterComparison::reconcile(Difference difference) {
  const ArcScope scope = difference.scope;
  const auto in_scope = [this, scope](const ObjectKey& key) {
    const Group group = store_.group_of(key.bucket);
    return group.replicated && group.copies >= scope.fewest_copies;
  };
  const std::uint64_t deferrals = destination_.deferrals();
  const Sender sender = destination_.sender();
  const Sent sent = co_await sender.reconcile_arc(scope.arc, in_scope);
  this_pass_ += sent;
  const GetDigests again{{scope}};
  const std::vector<Digests> after = co_await exchange_digests(difference.owner, again);
  reached_.insert(scope.arc);

  // A deferred object is still missing there, and the outbox forgets it if the link or the bucket opts out.
  if (after.front() != difference.digests || destination_.deferrals() != deferrals) co_return Ok{};
  const bool clean = co_await delete_leftovers(clusters_, store_, intake_, difference.owner, scope);
  if (clean) known_differences_[scope.arc] = difference.digests;
  co_return Ok{};
}

void ClusterComparison::record(Instant began) {
  if (!this_pass_.complete || destination_.link() == nullptr) return;
  reached_ = {};
  last_complete_ = began;
  if (this_pass_.objects == 0 && destination_.backlog(destination_.refused_name()) == 0) last_clean_ = began;
  if (!has_made_first_pass()) store_.set_note(destination_.outbox_name(), codec::encode(destination_.link()->since));
}

// The note holds the time at which the link was made, which tells it from an earlier link to the same cluster.
bool ClusterComparison::has_made_first_pass() {
  return store_.note(destination_.outbox_name()) == codec::encode(destination_.link()->since);
}

void ClusterComparison::add_figures(FeedFigures& figures) {
  const Instant now = shard_.loop.now();
  figures.digest_bytes = digest_bytes_ + this_pass_.digest_bytes;
  if (has_made_first_pass()) {
    if (last_complete_) figures.since_comparison = now - *last_complete_;
    if (last_clean_) figures.since_clean_comparison = now - *last_clean_;
    return;
  }
  last_complete_ = last_clean_ = std::nullopt;
  for (const Arc arc : arcs_of(shard_)) {
    if (!reached_.contains(arc) && is_first_owner(arc)) figures.pending += store_.summaries().replicated(arc, 1).keys();
  }
  if (figures.pending > 0) figures.lag = std::max(figures.lag, shard_.latest_time() - destination_.link()->since);
}

}  // namespace kindred::replication
