#pragma once

#include <map>

#include "mdc_repl/replication/intake.h"
#include "mdc_repl/replication/status.h"
#include "node/repair/sender.h"

namespace kindred::replication {

// Another cluster, as one shard sends to it. The objects of one turn of the loop go as one shipment to each of their
// owners' shards.
//
// An object that cannot go holds up no other. It counts as delivered, and is owed again: under outbox_name() if it
// has nowhere to go for now, and under refused_name() if it was rejected.
class ClusterDestination final : public Destination, public std::enable_shared_from_this<ClusterDestination> {
 public:
  struct Owner {
    Target shard;
    std::uint32_t rank = 0;
  };

  ClusterDestination(LinkedClusters& clusters, Store& store, Outbox& outbox, ClusterId cluster);

  [[nodiscard]] ClusterId cluster() const { return cluster_; }

  // Null once the link has been removed.
  [[nodiscard]] const LinkSettings* link() const;

  // Why nothing may be sent now, if that is so.
  [[nodiscard]] Status open() const;
  [[nodiscard]] bool is_open() const { return opened_.has_value(); }

  // Its rate is this shard's share of the link's. After a connection it starts low and doubles.
  [[nodiscard]] Sender sender();

  // To be called when the view or the linked clusters have changed. True if the link has just opened.
  bool refresh();

  // The one to ask among the arc's first `copies` owners. Empty if none of them is up.
  [[nodiscard]] std::optional<Owner> owner_of(Arc arc, std::size_t copies = kMaxCopies) const;

  // Makes owner_of() avoid this node for a few seconds.
  void note_failure(NodeId node, const Error& error);

  void offer(Arc arc, std::vector<VersionId> versions, Callback<std::vector<std::uint32_t>> done) override;
  void deliver(const ObjectKey& key, std::string_view object, Callback<Ok> done) override;

  // Between these calls, shipments ask the destination to take keys that it may have deleted.
  void begin_reviving() { ++reviving_; }
  void end_reviving() { --reviving_; }

  // The listener is told since when the key has been owed.
  void on_deferred(std::function<void(WallTime)> listener) { on_deferred_ = std::move(listener); }

  [[nodiscard]] const std::string& outbox_name() const { return outbox_name_; }
  [[nodiscard]] const std::string& refused_name() const { return refused_name_; }
  [[nodiscard]] std::uint64_t backlog(const std::string& name) const;

  // How many objects have counted as delivered and been owed again, since the node started.
  [[nodiscard]] std::uint64_t deferrals() const { return deferrals_; }

  void add_figures(FeedFigures& figures) const;

 private:
  struct Batch {
    Shipment shipment;
    std::vector<Callback<Ok>> waiting;
  };
  using Batches = std::map<Target, std::shared_ptr<Batch>>;

  void set_rate();
  [[nodiscard]] Result<Target> target_for(const ObjectKey& key) const;
  void ship(Target to, const std::shared_ptr<Batch>& batch, Instant loaded);
  void record_reply(const Batch& batch, const std::vector<Rejection>& rejections);

  ShardContext& shard_;
  LinkedClusters& clusters_;
  Store& store_;
  Outbox& outbox_;
  ClusterId cluster_;
  std::string outbox_name_;
  std::string refused_name_;
  std::function<void(WallTime)> on_deferred_;

  unsigned reviving_ = 0;
  bool confirmed_by_member_ = false;
  std::optional<Instant> opened_;
  Throttle throttle_;
  std::weak_ptr<Batches> batches_;  // The task that ships them owns them, since their waiters own this object.
  std::map<NodeId, Instant> avoided_until_;

  std::map<ObjectKey, std::string> refusals_;
  std::string problem_;
  std::uint64_t deferrals_ = 0;
  std::uint64_t objects_sent_ = 0;
  std::uint64_t bytes_sent_ = 0;
};

// The cluster that one of the outbox's names stands for, if it is a cluster's.
[[nodiscard]] std::optional<ClusterId> destination_cluster(std::string_view name);

}  // namespace kindred::replication
