#include "mdc_repl/replication/cluster_comparison.h"

#include <utility>

#include "mdc_repl/replication/leftovers.h"
#include "mdc_repl/replication/removal_records.h"
#include "node/runtime/async.h"

namespace kindred::replication {
namespace {

constexpr std::size_t kArcsAtOnce = 8;  // Each takes several round trips, over what may be a long way.

}  // namespace

ClusterComparison::ClusterComparison(Border& border, Store& store, Intake& intake, ClusterDestination& destination)
    : shard_(border.home()),
      border_(border),
      store_(store),
      intake_(intake),
      destination_(destination),
      job_(shard_.loop, shard_.log, "comparison with another cluster", shard_.options.repair_interval,
           [this](const Callback<Ok>& done) { run(done); }) {}

void ClusterComparison::compare(bool every_arc, Callback<Sent> done) {
  every_arc_wanted_ = every_arc_wanted_ || every_arc;
  job_.run_then(on_success<Ok>(done, [this, done](Ok) {
    if (const Status open = destination_.open(); !open) return done(open.error());
    if (this_pass_.complete) return done(this_pass_);
    done(Error{ErrorCode::unavailable, "some keys have no owner that answers in the other cluster"});
  }));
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

void ClusterComparison::run(const Callback<Ok>& done) {
  const bool every_arc = std::exchange(every_arc_wanted_, false);
  digest_bytes_ += this_pass_.digest_bytes;
  this_pass_ = {.complete = destination_.is_open()};
  differences_.clear();
  if (!destination_.is_open()) return done(Ok{});
  const std::map<Target, GetDigests> planned = plan(every_arc);
  const std::vector<std::pair<Target, GetDigests>> requests(planned.begin(), planned.end());

  const auto find_differences = [this, requests](std::size_t index, const Callback<Ok>& next) {
    const auto weigh = [this, request = requests[index], next](const std::vector<Digests>& all) {
      for (std::size_t place = 0; place < all.size(); ++place) {
        const ArcScope scope = request.second.scopes[place];
        const bool settled = all[place].ours == all[place].theirs || beyond_repair_[scope.arc] == all[place];
        settled ? reached_.insert(scope.arc) : differences_.push_back({request.first, scope, all[place]});
      }
      next(Ok{});
    };
    ask(requests[index].first, requests[index].second, on_success<std::vector<Digests>>(next, weigh));
  };
  const auto mend = [this](std::size_t index, const Callback<Ok>& next) { reconcile(differences_[index], next); };
  const Callback<Ok> finish = on_success<Ok>(done, [this, began = shard_.loop.now(), done](Ok) {
    record(began);
    done(Ok{});
  });
  for_each_index(requests.size(), requests.size(), find_differences, on_success<Ok>(done, [this, mend, finish](Ok) {
                   for_each_index(differences_.size(), kArcsAtOnce, mend, finish);
                 }));
}

void ClusterComparison::ask(Target owner, const GetDigests& request, Callback<std::vector<Digests>> done) {
  this_pass_.digest_bytes += request.scopes.size() * sizeof(std::uint64_t);
  border_.abroad().rpc.call(owner, request, [this, owner, request, done](Result<GetDigests::Reply> theirs) {
    if (theirs && theirs->size() != request.scopes.size()) theirs = Error{ErrorCode::damaged, "malformed reply"};
    if (!theirs) {
      destination_.note_failure(owner.node, theirs.error());
      return done(theirs.error());
    }
    std::vector<Digests> all;
    for (const auto& [arc, fewest] : request.scopes) {
      all.push_back({store_.summaries().replicated(arc, fewest).digest, (*theirs)[all.size()]});
    }
    done(std::move(all));
  });
}

void ClusterComparison::reconcile(const Difference& difference, const Callback<Ok>& done) {
  const auto in_scope = [this, fewest = difference.scope.fewest_copies](const ObjectKey& key) {
    const Group group = store_.group_of(key.bucket);
    return group.replicated && group.copies >= fewest;
  };
  // An object that was put off is still missing there, and the outbox forgets it if the link or the bucket opts out.
  const auto remember = [this, difference, put_off = destination_.put_off(), done](const std::vector<Digests>& after) {
    reached_.insert(difference.scope.arc);
    if (after.front() != difference.digests || destination_.put_off() != put_off) return done(Ok{});
    delete_leftovers(border_, store_, intake_, difference.owner, difference.scope,
                     on_success<bool>(done, [this, difference, done](bool clean) {
                       if (clean) beyond_repair_[difference.scope.arc] = difference.digests;
                       done(Ok{});
                     }));
  };
  destination_.sender()
      .reconcile_arc(difference.scope.arc, in_scope)
      .then(on_success<Sent>(done, [this, difference, remember, done](const Sent& sent) {
        this_pass_ += sent;
        ask(difference.owner, {{difference.scope}}, on_success<std::vector<Digests>>(done, remember));
      }));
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
