#pragma once

#include <string>

#include "base/json.h"
#include "node/admin/admin.h"
#include "node/coordinator/requests.h"
#include "node/service/datatypes.h"
#include "node/service/objects.h"
#include "test/sim/world/machine.h"

// What to pass to Machine::ask() or World::await().
namespace kindred::sim {

// What clients ask of the service.
Request<GetReply> getting(GetRequest request);
Request<PutReply> putting(PutRequest request);
Request<PutReply> claiming(ObjectKey key, std::string value, RequestOptions options = {});  // If-None-Match: *
Request<DeleteReply> deleting(DeleteRequest request);
Request<ShownValue> fetching(ObjectKey key, RequestOptions options = {});
Request<ShownValue> updating(UpdateRequest request);
Request<Ok> creating_type(std::string name, Json properties);

// What a client was shown, with its context decoded.
Object as_object(const ObjectKey& key, ShownObject shown);

// Straight to the coordinator, for a write that no client can ask for.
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
