#pragma once

#include "delivery/destination.h"
#include "delivery/figures.h"
#include "delivery/job_store.h"

// What an administrator does with destinations, through any shard. Each acts for the whole cluster.
namespace kindred::delivery {

// Safe to show: it holds no header value, secret or URL path.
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

// Adds the destination, or replaces the definition of the one with its name, which keeps its jobs and its mode.
void define_destination(ShardContext& shard, Destination destination, Callback<Ok> done);

// Defines the destination as what `change` makes of its present definition, or of nothing if it has none.
using DefinitionChange = std::function<Result<Destination>(std::optional<Destination>)>;
Async<Ok> change_destination(ShardContext& shard, std::string name, DefinitionChange change);

// A paused destination takes jobs and is sent none. Their time until archiving still runs.
Async<Ok> set_paused(ShardContext& shard, std::string name, bool paused);

// Refuses while a bucket names the destination, while more than one member is down and, unless forced, while it has
// unfinished or archived jobs. After any other failure it can be asked again.
Async<Ok> remove_destination(JobStore store, bool force);

// The status of one destination, with its longest queues.
void describe_destination(ShardContext& shard, const std::string& name, Callback<DestinationStatus> done);

enum class Driven { anywhere, by_this_node };

// With the sizes of their archives, but not their longest queues. `store` may be any destination's.
Async<Statuses> list_destinations(JobStore store, Driven driven);

}  // namespace kindred::delivery
