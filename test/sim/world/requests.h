#pragma once

#include <string>

#include "node/admin/admin.h"
#include "node/coordinator/requests.h"
#include "test/sim/world/machine.h"

// What to pass to Machine::ask() or World::await().
namespace kindred::sim {

Request<ReadResult> reading(ReadRequest request);
Request<WriteResult> writing(WriteRequest request);

// `json` is the property's value.
Request<Ok> setting_property(BucketId bucket, std::string property, std::string json);

// These go to the first shard.
Request<ClusterStatus> asking_status();
Request<Ok> staging(MembershipChange change);
Request<Ok> clearing_plan();
Request<MembershipPlan> committing(bool force = false);
Request<RepairSummary> repairing();

}  // namespace kindred::sim
