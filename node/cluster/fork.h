#pragma once

#include "node/cluster/records.h"
#include "node/view/view.h"

// Turns a copy of a member's data folder into a member of a new cluster. The new ids follow from the old ones and from
// the Fork alone, so folders that are forked apart, on different hosts, arrive at the same.
namespace kindred {

struct Fork {
  std::string cluster;
  std::vector<Founder> members;  // Every member, at its new peer address.
};

// Whether the view is the outcome of this very fork.
[[nodiscard]] bool is_outcome_of(const Fork& fork, const ClusterView& view);

// Changes the records in one commit, so call it in a task of their loop. `settings` take the place of the present ones,
// and need not be adjusted for the new ids. The stores get their new owner when the node next opens.
Status fork_records(NodeRecords& records, const Fork& fork, const Settings& settings);

}  // namespace kindred
