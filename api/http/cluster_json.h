#pragma once

#include "base/json.h"
#include "node/admin/admin.h"

// What Admin takes and gives, as the /admin routes carry it. Scripts read these, so members are only ever added.
namespace kindred::http {

[[nodiscard]] Json to_json(const ClusterStatus& status);
[[nodiscard]] Json to_json(const MembershipPlan& plan);
[[nodiscard]] Json to_json(const RepairSummary& summary);

Result<MembershipChange> change_from_json(const Json& change);

}  // namespace kindred::http
