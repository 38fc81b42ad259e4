#pragma once

#include <map>
#include <optional>

#include "node/runtime/periodic_job.h"
#include "node/view/view.h"
#include "ring/key.h"

namespace kindred {

class Service;

// Deletes the messages of channels and archives that are older than their bucket's `retention`. Readers stop seeing
// them without its help. One shard of the cluster does this, and only while a majority of the members is up.
class RetentionSweeper {
 public:
  explicit RetentionSweeper(Service& service);

 private:
  // A bucket that has the property, or with an empty name, a type that has it.
  struct Schedule {
    Duration retention{};
    Instant due;
  };

  Async<Ok> run();
  void read_settings();
  Async<Ok> sweep_type(std::string type);
  Async<Ok> sweep_bucket(BucketId bucket);
  Async<Ok> sweep_archives(BucketId bucket);
  Async<Ok> expire_archive(BucketId bucket, std::string player);

  // Empty if the bucket keeps its messages for ever.
  std::optional<WallTime> oldest_kept(const BucketId& bucket);

  Service& service_;
  std::shared_ptr<const ClusterConfig> config_;  // What `schedules_` was made from.
  std::shared_ptr<const SettingsTable> settings_;
  std::map<BucketId, Schedule> schedules_;
  std::optional<PeriodicJob> job_;
};

}  // namespace kindred
