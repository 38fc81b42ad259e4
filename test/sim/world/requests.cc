#include "test/sim/world/requests.h"

#include "node/coordinator/coordinator.h"
#include "node/service/bucket_types.h"
#include "node/service/properties.h"
#include "node/shard.h"
#include "proto/context.h"
#include "test/sim/world/failure.h"

namespace kindred::sim {

Request<GetReply> getting(GetRequest request) {
  return [=](Node&, Shard& shard, Callback<GetReply> done) { get_object(shard.service(), request, std::move(done)); };
}

Request<PutReply> putting(PutRequest request) {
  return [=](Node&, Shard& shard, Callback<PutReply> done) { put_object(shard.service(), request, std::move(done)); };
}

Request<PutReply> claiming(ObjectKey key, std::string value, RequestOptions options) {
  PutRequest request{.bucket = std::move(key.bucket),
                     .key = std::move(key.name),
                     .content = {std::move(value)},
                     .options = options,
                     .return_object = true};
  request.conditions.must_not_be.entity_tags = {std::string(kAnyTag)};
  return putting(std::move(request));
}

Request<DeleteReply> deleting(DeleteRequest request) {
  return [=](Node&, Shard& shard, Callback<DeleteReply> done) {
    delete_object(shard.service(), request, std::move(done));
  };
}

Request<ShownValue> fetching(ObjectKey key, RequestOptions options) {
  return [=](Node&, Shard& shard, Callback<ShownValue> done) {
    fetch_value(shard.service(), key, options, std::move(done));
  };
}

Request<ShownValue> updating(UpdateRequest request) {
  return
      [=](Node&, Shard& shard, Callback<ShownValue> done) { update_value(shard.service(), request, std::move(done)); };
}

Request<Ok> creating_type(std::string name, Json properties) {
  return
      [=](Node&, Shard& shard, Callback<Ok> done) { create_type(shard.service(), name, properties, std::move(done)); };
}

Object as_object(const ObjectKey& key, ShownObject shown) {
  return {.clock = must(decode_context(key, shown.context)), .siblings = std::move(shown.siblings)};
}

Request<WriteResult> writing(WriteRequest request) {
  return [=](Node&, Shard& shard, Callback<WriteResult> done) { shard.coordinator().write(request, std::move(done)); };
}

Request<Ok> setting_property(BucketId bucket, std::string property, std::string json) {
  return [=](Node&, Shard& shard, Callback<Ok> done) {
    set_bucket_properties(shard.service(), bucket, Json::Object{{property, must(Json::parse(json))}}, std::move(done));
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
