#include "mdc_repl/replication/feeds.h"

#include <utility>

#include "mdc_repl/replication/cluster_comparison.h"
#include "mdc_repl/replication/definitions.h"
#include "mdc_repl/replication/stream.h"
#include "node/peer/async_call.h"

namespace kindred::replication {

class Feeds::Feed {
 public:
  Feed(LinkedClusters& clusters, Store& store, Outbox& outbox, Intake& intake, ClusterId cluster)
      : shard_(clusters.local()),
        clusters_(clusters),
        cluster_(cluster),
        destination_(std::make_shared<ClusterDestination>(clusters, store, outbox, cluster)),
        stream_(shard_, store, outbox, *destination_),
        comparison_(clusters, store, intake, *destination_),
        definitions_job_(shard_.loop, shard_.log, "sending bucket types and properties", shard_.options.repair_interval,
                         [this] { return send_definitions(); }) {}

  [[nodiscard]] bool is_linked() const { return destination_->link() != nullptr; }
  void owe(const ObjectKey& key) { stream_.owe(key); }

  void refresh() {
    const bool opened = destination_->refresh();
    const bool relinked = std::exchange(linked_, is_linked()) != is_linked();
    if (!is_linked()) return relinked ? stream_.wake() : void();
    Membership now{shard_.view->config->version, clusters_.find(cluster_)->config.version, shard_.view->up,
                   clusters_.members_up(cluster_)};
    // Compare again: a member that went down cannot send its outbox, and one that came up may have lost writes.
    if (std::exchange(membership_, now) != now || opened) {
      definitions_sent_.clear();
      stream_.wake();
      comparison_.wake();
    }
    if (shard_.index == 0) definitions_job_.wake();
  }

  FeedFigures figures() {
    FeedFigures figures{.lag = stream_.lag()};
    comparison_.add_figures(figures);
    destination_->add_figures(figures);
    if (figures.problem.empty()) figures.problem = definitions_problem_;
    return figures;
  }

  Async<SyncSummary> sync(SyncFeed request) {
    if (request.revive_deleted) destination_->begin_reviving();
    Result<SyncSummary> summary = co_await attempt(compare_and_flush(request.every_arc));
    if (request.revive_deleted) destination_->end_reviving();
    co_return summary;
  }

 private:
  struct Membership {
    std::uint64_t our_version = 0;
    std::uint64_t their_version = 0;
    std::vector<NodeId> ours_up;
    std::vector<NodeId> theirs_up;

    bool operator==(const Membership&) const = default;
  };

  Async<SyncSummary> compare_and_flush(bool every_arc) {
    co_await Async<Ok>([this](Callback<Ok> done) { definitions_job_.run_then(std::move(done)); });
    const Sent sent = co_await comparison_.compare(every_arc);
    co_await Async<Ok>([this](Callback<Ok> done) { stream_.flush(std::move(done)); });
    const std::uint64_t refused = destination_->backlog(destination_->refused_name());
    co_return SyncSummary{sent.objects, sent.object_bytes, sent.digest_bytes, refused};
  }

  // Every member's first shard sends the bucket types and properties, so no member's failure holds them up.
  Async<Ok> send_definitions() {
    if (shard_.index != 0 || !destination_->is_open()) co_return Ok{};
    const Definitions definitions = definitions_of(shard_);
    const std::string bytes = codec::encode(definitions);
    if (bytes == definitions_sent_) co_return Ok{};
    const std::vector<NodeId> members = clusters_.members_up(cluster_);
    const Target member{members[failed_attempts_ % members.size()], 0};
    const Status status = co_await attempt(async_call(clusters_.remote().rpc, member, definitions));
    definitions_sent_ = status ? bytes : "";
    definitions_problem_ = status ? "" : "bucket types and properties are not through: " + status.error().message;
    failed_attempts_ = status ? 0 : failed_attempts_ + 1;
    co_return status;
  }

  ShardContext& shard_;
  LinkedClusters& clusters_;
  ClusterId cluster_;
  std::shared_ptr<ClusterDestination> destination_;
  Stream stream_;
  ClusterComparison comparison_;
  bool linked_ = true;
  Membership membership_;
  std::string definitions_sent_;
  std::string definitions_problem_;
  std::size_t failed_attempts_ = 0;
  PeriodicJob definitions_job_;
};

Feeds::Feeds(LinkedClusters& clusters, Store& store, Outbox& outbox, Replica& replica, Intake& intake,
             const Reindexer& reindexer)
    : clusters_(clusters), store_(store), outbox_(outbox), intake_(intake), reindexer_(reindexer) {
  refresh();
  clusters_.subscribe([this] { refresh(); });
  clusters_.local().view.subscribe([this](const ClusterView&) { refresh(); });
  replica.on_applied(
      [this](const ObjectKey& key, const OpenCopy& copy, ClusterId origin) { note_write(key, copy, origin); });

  Rpc& rpc = clusters_.local().rpc;
  rpc.serve<GetFeedFigures>([this](NodeId, GetFeedFigures, const Callback<GetFeedFigures::Reply>& reply) {
    GetFeedFigures::Reply figures;
    for (const auto& [cluster, feed] : feeds_) {
      if (feed->is_linked()) figures[cluster] = feed->figures();
    }
    reply(std::move(figures));
  });
  rpc.serve<SyncFeed>(
      [this](NodeId, const SyncFeed& request, const Callback<SyncSummary>& reply) { sync(request, reply); });
}

Feeds::~Feeds() = default;

void Feeds::sync(const SyncFeed& request, const Callback<SyncSummary>& reply) {
  const auto feed = feeds_.find(request.cluster);
  if (feed == feeds_.end()) {
    return reply(Error{ErrorCode::unavailable, clusters_.local().options.name + " has not heard of the link yet"});
  }
  if (reindexer_.groups_are_right()) return feed->second->sync(request).then(reply);
  // The digests leave out the keys of a bucket that has just opted in, until they have been regrouped.
  clusters_.local().loop.after(std::chrono::milliseconds(50), [this, request, reply] { sync(request, reply); });
}

void Feeds::refresh() {
  const auto need = [this](ClusterId cluster) {
    if (!feeds_.contains(cluster))
      feeds_[cluster] = std::make_unique<Feed>(clusters_, store_, outbox_, intake_, cluster);
  };
  for (const auto& [cluster, linked] : clusters_.all()) {
    if (linked.outgoing) need(cluster);
  }
  // The link may have been removed while this node was down.
  for (const auto& [name, entries] : outbox_.backlog()) {
    if (const std::optional<ClusterId> cluster = destination_cluster(name)) need(*cluster);
  }
  for (const auto& [cluster, feed] : feeds_) feed->refresh();
}

// A replicated write is forwarded only if it changed the copy, and never to its origin, so links may form cycles.
void Feeds::note_write(const ObjectKey& key, const OpenCopy& copy, ClusterId origin) {
  if (feeds_.empty() || !store_.group_of(key.bucket).replicated) return;
  if (origin != ClusterId{} && copy.header && copy.header->version.digest == digest_of(key, copy.object)) return;
  for (const auto& [cluster, feed] : feeds_) {
    if (cluster != origin && feed->is_linked()) feed->owe(key);
  }
}

}  // namespace kindred::replication
