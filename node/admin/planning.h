#pragma once

#include <map>

#include "node/admin/plan.h"
#include "node/view/view.h"
#include "ring/arc_set.h"

// Turns staged membership changes into a configuration. Pure.
namespace kindred {

using Applicants = std::map<std::string, Member>;
using UnfilledArcs = std::map<std::string, ArcSet>;  // By member. An owner that has yet to refill an arc is no copy.

struct PlannedChange {
  MembershipPlan plan;
  std::optional<ClusterConfig> config;  // Empty if there is nothing to do, or it cannot be done even by force.
};

// Why the change makes no sense in this cluster, if it does not.
Status check_change(const ClusterView& view, const Applicants& applicants, const MembershipChange& change);

// Every applicant with a new name joins, unless it is staged to replace a member.
[[nodiscard]] PlannedChange plan_changes(const ClusterView& view, const Applicants& applicants,
                                         const UnfilledArcs& unfilled, std::vector<MembershipChange> staged);

}  // namespace kindred
