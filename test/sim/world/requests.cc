#include "test/sim/world/requests.h"

#include "node/cluster/changes.h"
#include "node/coordinator/coordinator.h"
#include "node/shard.h"
#include "node/view/stored_properties.h"

namespace kindred::sim {

Request<ReadResult> reading(ReadRequest request) {
  return [=](Node&, Shard& shard, Callback<ReadResult> done) { shard.coordinator().read(request, std::move(done)); };
}

Request<WriteResult> writing(WriteRequest request) {
  return [=](Node&, Shard& shard, Callback<WriteResult> done) { shard.coordinator().write(request, std::move(done)); };
}

Request<Ok> setting_property(BucketId bucket, std::string property, std::string json) {
  return [=](Node&, Shard& shard, Callback<Ok> done) {
    SettingKey key = bucket_settings(*shard.context().view->config, bucket);
    key.push_back(property);
    change_settings(shard.context(), {{.key = key, .value = json}}, std::move(done));
  };
}

Request<ClusterStatus> asking_status() {
  return [](Node& node, Shard&, Callback<ClusterStatus> done) { node.admin().status(std::move(done)); };
}

Request<Ok> staging(MembershipChange change) {
  return [=](Node& node, Shard&, Callback<Ok> done) { node.admin().stage(change, std::move(done)); };
}

Request<Ok> clearing_plan() {
  return [](Node& node, Shard&, Callback<Ok> done) { node.admin().clear(std::move(done)); };
}

Request<MembershipPlan> committing(bool force) {
  return [=](Node& node, Shard&, Callback<MembershipPlan> done) { node.admin().commit(force, std::move(done)); };
}

Request<RepairSummary> repairing() {
  return [](Node& node, Shard&, Callback<RepairSummary> done) { node.admin().repair(std::move(done)); };
}

}  // namespace kindred::sim
