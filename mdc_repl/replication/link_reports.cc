// What asks every shard of the cluster: status, and sync.
#include "base/text.h"
#include "mdc_repl/replication/feeds.h"
#include "mdc_repl/replication/gateway.h"
#include "mdc_repl/replication/replication.h"
#include "node/runtime/async.h"
#include "node/runtime/periodic_job.h"

namespace kindred::replication {
namespace {

constexpr Duration kFiguresTimeout = std::chrono::seconds(2);
constexpr Duration kSyncTimeout = std::chrono::days(7);
constexpr unsigned kSyncAttempts = 8;  // With their back-off, enough to outlast the loss of a node on either side.

using ShardFigures = std::vector<Result<GetFeedFigures::Reply>>;

FeedFigures sum_for(ClusterId cluster, const ShardFigures& shards) {
  std::optional<FeedFigures> sum;
  for (const Result<GetFeedFigures::Reply>& shard : shards) {
    if (shard && !shard->contains(cluster)) continue;
    const FeedFigures part = shard ? shard->at(cluster) : FeedFigures{.problem = shard.error().message};
    sum = sum ? * sum += part : part;
  }
  return sum.value_or(FeedFigures{});
}

struct Sync {
  ShardContext& shard;
  ClusterId cluster;
  bool revive_deleted = false;
  SyncSummary summary;
  unsigned failures = 0;
  Duration back_off{};
};

void sync_shards(const std::shared_ptr<Sync>& sync, bool every_arc, Callback<Ok> done) {
  const std::vector<Target> shards = shards_of_members_up(*sync->shard.view);
  sync->summary.refused = 0;
  sync->summary.skipped.clear();
  for (const Member& member : sync->shard.view->config->members) {
    if (!sync->shard.view->is_up(member.id)) sync->summary.skipped.push_back(member.name);
  }
  const auto one_shard = [sync, shards, every_arc](std::size_t index, const Callback<Ok>& next) {
    const auto count = [sync, next](const SyncSummary& part) {
      sync->summary.objects_sent += part.objects_sent;
      sync->summary.object_bytes += part.object_bytes;
      sync->summary.digest_bytes += part.digest_bytes;
      sync->summary.refused += part.refused;
      next(Ok{});
    };
    sync->shard.rpc.call(shards[index], SyncFeed{sync->cluster, every_arc, sync->revive_deleted},
                         on_success<SyncSummary>(next, count), kSyncTimeout);
  };
  for_each_index(shards.size(), shards.size(), one_shard, std::move(done));
}

// The first owners send the bulk. Then every owner compares, since a first owner may have missed a write.
void attempt_sync(const std::shared_ptr<Sync>& sync, const Callback<Next>& next) {
  const Callback<Ok> ended = [sync, next](const Status& status) {
    if (status) return next(Next::stop);
    if (++sync->failures == kSyncAttempts) return next(status.error());
    sync->back_off = longer_back_off(sync->back_off);
    sync->shard.loop.after(sync->back_off, [next] { next(Next::again); });
  };
  sync_shards(sync, false, on_success<Ok>(ended, [sync, ended](Ok) { sync_shards(sync, true, ended); }));
}

}  // namespace

Status Replication::can_sync(const std::string& name) const {
  const Result<const Neighbour*> destination = gateway_->border(0).destination_named(name);
  if (!destination) return destination.error();
  if (!(*destination)->outgoing->paused) return Ok{};
  return Error{ErrorCode::conflict, "link " + quote(name) + " is paused; `kindred replication resume` ends that"};
}

void Replication::sync(const std::string& name, Callback<SyncSummary> done, bool revive_deleted) {
  if (const Status able = can_sync(name); !able) return done(able.error());
  Border& border = gateway_->border(0);
  auto sync =
      std::make_shared<Sync>(Sync{border.home(), (*border.destination_named(name))->chart.cluster, revive_deleted});
  const auto summarize = [sync, name, done](const ReplicationStatus& after) {
    const auto link = std::ranges::find(after.links, name, &LinkStatus::name);
    // Status counts an object once however many owners send it, but leaves out a member that is slow to answer.
    if (link != after.links.end() && link->figures.refused > 0) sync->summary.refused = link->figures.refused;
    done(sync->summary);
  };
  const auto report = [this, name, summarize, done](const Status& synced) {
    if (!synced) return done(Error{synced.error().code, "cannot sync " + quote(name) + ": " + synced.error().message});
    status(on_success<ReplicationStatus>(done, summarize));
  };
  sync->shard.view.when_ready(on_success<Ok>(done, [sync, report](Ok) {
    repeat(
        sync->shard.loop, [sync](const Callback<Next>& next) { attempt_sync(sync, next); }, report);
  }));
}

void Replication::status(Callback<ReplicationStatus> done, Scope scope) {
  Border& border = gateway_->border(0);
  const auto report = [this, &border, done = std::move(done)](const ShardFigures& shards) {
    ReplicationStatus status;
    for (const auto& [cluster, neighbour] : border.neighbours()) {
      const NeighbourStatus other{neighbour.chart.name, neighbour.chart.members.size(),
                                  border.members_up(cluster).size()};
      if (neighbour.incoming) status.sources.push_back(other);
      if (!neighbour.outgoing) continue;
      const LinkSettings& link = *neighbour.outgoing;
      FeedFigures figures = sum_for(cluster, shards);
      const std::string obstacle = gateway_->contacts().obstacle(cluster);
      if (other.members_up == 0 && !obstacle.empty()) figures.problem = obstacle;
      status.links.push_back({link.name, other, link.paused, link.bytes_per_second, std::move(figures)});
    }
    std::ranges::sort(status.links, {}, &LinkStatus::name);
    done(std::move(status));
  };
  if (border.neighbours().empty()) return report({});
  const ClusterView& view = *border.home().view;
  std::vector<Target> shards = shards_of_members_up(view);
  if (scope == Scope::this_node) std::erase_if(shards, [&view](Target shard) { return shard.node != view.self; });
  const auto ask = [&border, shards](std::size_t index, Callback<GetFeedFigures::Reply> next) {
    const auto answered = [name = border.home().view->name_of(shards[index].node),
                           next = std::move(next)](Result<GetFeedFigures::Reply> figures) {
      if (figures) return next(std::move(figures));
      next(Error{figures.error().code, name + " did not answer, so what it owes is not counted"});
    };
    border.home().rpc.call(shards[index], GetFeedFigures{}, answered, kFiguresTimeout);
  };
  gather<GetFeedFigures::Reply>(shards.size(), ask, report);
}

}  // namespace kindred::replication
