#pragma once

#include "delivery/destination.h"
#include "delivery/figures.h"
#include "delivery/job_store.h"

// What an administrator does with destinations, through any shard. Each acts for the whole cluster.
namespace kindred::delivery {

// It holds nothing secret.
struct DestinationStatus {
  std::string name;
  std::string origin;
  std::vector<std::string> header_names;
  bool signs = false;
  Policy policy;
  Mode mode = Mode::active;

  std::string driver;  // The member's name. Empty if there is none.
  std::optional<Figures> figures;
  std::string problem;  // Why there are no figures.

  std::optional<std::uint64_t> in_archive;  // Set by count_archives(), if the archive can be read in time.
};

using Statuses = std::vector<DestinationStatus>;

// Adds the destination, or replaces the definition of its namesake, which keeps its jobs and its mode.
void define_destination(ShardContext& shard, Destination destination, Callback<Ok> done);

// Defines the destination as what `change` makes of its present definition, or of nothing if it has none.
void change_destination(ShardContext& shard, const std::string& name,
                        const std::function<Result<Destination>(std::optional<Destination>)>& change,
                        Callback<Ok> done);

// A paused destination takes jobs and is sent none. They go on ageing.
void set_paused(ShardContext& shard, const std::string& name, bool paused, Callback<Ok> done);

// Refuses while a bucket names the destination, while more than one member is down and, unless forced, while it has
// unfinished or archived jobs. After any other failure it can be asked again.
Async<Ok> remove_destination(JobStore store, bool force);

// With its longest queues.
void describe_destination(ShardContext& shard, const std::string& name, Callback<DestinationStatus> done);

enum class Driven { anywhere, by_this_node };

void list_destinations(ShardContext& shard, Driven driven, Callback<Statuses> done);

}  // namespace kindred::delivery
