#pragma once

#include <map>

#include "node/admin/plan.h"
#include "node/cluster/view.h"

// Turns staged membership changes into a configuration. Pure.
namespace kindred {

using Applicants = std::map<std::string, Member>;

struct PlannedChange {
  MembershipPlan plan;
  std::optional<ClusterConfig> config;  // Empty if there is nothing to do, or it cannot be done even by force.
};

// Why the change makes no sense in this cluster, if it does not.
Status check_change(const ClusterView& view, const Applicants& applicants, const MembershipChange& change);

// Every applicant with a new name joins, unless it is staged to replace a member.
[[nodiscard]] PlannedChange plan_changes(const ClusterView& view, const Applicants& applicants,
                                         std::vector<MembershipChange> staged);

}  // namespace kindred
