#pragma once

#include "mdc_repl/replication/cluster_destination.h"
#include "node/runtime/periodic_job.h"

namespace kindred::replication {

// Compares a shard with a destination, and pushes what that lacks. It brings a new link the existing data, and after
// that whatever the outbox missed. For each arc, the first owner that is up compares with the first that is up there.
class ClusterComparison {
 public:
  ClusterComparison(LinkedClusters& clusters, Store& store, Intake& intake, ClusterDestination& destination);

  void wake() { job_.wake(); }

  // With `every_arc`, it also compares the arcs of which it is a later owner.
  Async<Sent> compare(bool every_arc);

  // Until the link's first comparison has ended, the keys that it has not reached are pending.
  void add_figures(FeedFigures& figures);

 private:
  struct Digests {
    std::uint64_t ours = 0;
    std::uint64_t theirs = 0;

    bool operator==(const Digests&) const = default;
  };
  struct Difference {
    Target owner;
    ArcScope scope;
    Digests digests;
  };

  [[nodiscard]] bool is_first_owner(Arc arc) const;
  [[nodiscard]] std::map<Target, GetDigests> plan(bool every_arc);
  Async<Ok> run();
  Async<std::vector<Digests>> exchange_digests(Target owner, GetDigests request);
  Async<Ok> find_differences(Target owner, GetDigests request, std::vector<Difference>& differences);
  Async<Ok> reconcile(Difference difference);
  void record(Instant began);
  [[nodiscard]] bool has_made_first_pass();

  ShardContext& shard_;
  LinkedClusters& clusters_;
  Store& store_;
  Intake& intake_;
  ClusterDestination& destination_;

  // Arcs that differ only because the destination holds extra keys. They are skipped until either digest changes.
  std::map<Arc, Digests> known_differences_;

  bool every_arc_wanted_ = false;
  Sent this_pass_;
  std::uint64_t digest_bytes_ = 0;  // Of the passes before it.
  ArcSet reached_;
  std::optional<Instant> last_complete_;
  std::optional<Instant> last_clean_;
  PeriodicJob job_;
};

}  // namespace kindred::replication
