#pragma once

#include "node/salvage/quarantine.h"
#include "ring/arc_set.h"

// What an operator does about quarantined copies and lost keys, through any shard of any member. Each goes to the
// members that are up, and names those that are not.
namespace kindred {

// It may be empty and still not be the last.
struct QuarantinePage {
  std::string node;  // The member that holds these.
  QuarantineBatch batch;
  std::string next;  // Empty on the last page.
  std::vector<std::string> skipped;
};

// `position` is empty for the first page.
Async<QuarantinePage> read_quarantine(ShardContext& shard, KeyScope scope, std::string position);

struct ResolvedCopies {
  std::uint64_t copies = 0;
  std::vector<std::string> skipped;
};

Async<ResolvedCopies> resolve_quarantine(ShardContext& shard, KeyScope scope, Resolution resolution);

struct AcceptedLoss {
  ArcSet arcs;               // A key that their owners lack is not found from now on.
  std::uint64_t values = 0;  // Keys whose value no owner could read.
  std::vector<std::string> skipped;
};

// One shard's part of accept_loss().
struct AcceptLoss {
  static constexpr MessageKind kKind{105};
  using Reply = AcceptedLoss;

  bool of_values = false;  // Otherwise of arcs.
};

Async<AcceptedLoss> accept_loss(ShardContext& shard);

}  // namespace kindred
