#include "node/salvage/owners.h"

#include "node/peer/async_call.h"
#include "node/replica/messages.h"
#include "node/store/object_header.h"

namespace kindred {
namespace {

std::vector<Target> owners_of(const ClusterConfig& config, const ObjectKey& key) {
  const Arc arc = config.arc_of(key);
  std::vector<Target> owners;
  for (const Member& member : config.members) {
    if (config.holds(member.seat, key.bucket, arc)) owners.push_back({member.id, arc});
  }
  return owners;
}

// Not async_call(), since a report's object lasts only while the callback runs.
Async<Object> fetch_copy(Rpc& rpc, Target owner, const ObjectKey& key) {
  return Async<Object>([&rpc, owner, &key](const Callback<Object>& done) {
    rpc.call(owner, ReadCopy{key, true}, on_success<CopyReport>(done, [done](const CopyReport& report) {
               done(report.object.empty() ? Object{} : codec::decode<Object>(report.object));
             }));
  });
}

Async<Ok> merge_at(Rpc& rpc, std::vector<Target> targets, ObjectKey key, std::string object,
                   std::vector<NodeId> absent) {
  const MergeCopy request{std::move(key), object, std::move(absent), Durability::fsynced};
  const auto merge = [&](std::size_t index) { return async_call(rpc, targets[index], request); };
  co_return co_await for_each_index(targets.size(), targets.size(), merge);
}

}  // namespace

Async<Object> read_from_owners(ShardContext& shard, ObjectKey key, const Object& old) {
  const std::shared_ptr<const ClusterConfig> config = shard.view->config;
  const std::vector<Target> owners = owners_of(*config, key);
  const std::uint64_t digest = digest_of(key, old);
  const ReadCopy digest_only{key};
  std::vector<Target> holders;
  for (const Target owner : owners) {
    const CopyReport report = co_await async_call(shard.rpc, owner, digest_only);
    if (report.digest == digest) co_return old;
    if (report.digest) holders.push_back(owner);
  }
  Object held;
  for (const Target holder : holders) {
    Object copy = co_await fetch_copy(shard.rpc, holder, key);
    held.merge(std::move(copy));
  }
  if (shard.view->config != config) co_return Error{ErrorCode::conflict, "the cluster has changed"};
  co_return std::move(held);
}

Async<Ok> merge_here(ShardContext& shard, ObjectKey key, const Object& object) {
  const Target self{shard.view->self, shard.view->config->arc_of(key)};
  return merge_at(shard.rpc, {self}, std::move(key), codec::encode(object), {});
}

Async<Ok> merge_at_owners(ShardContext& shard, ObjectKey key, const Object& object) {
  std::vector<Target> up;
  std::vector<NodeId> absent;
  for (const Target owner : owners_of(*shard.view->config, key)) {
    shard.view->is_up(owner.node) ? up.push_back(owner) : absent.push_back(owner.node);
  }
  if (up.empty()) up.push_back({shard.view->self, shard.view->config->arc_of(key)});
  return merge_at(shard.rpc, std::move(up), std::move(key), codec::encode(object), std::move(absent));
}

}  // namespace kindred
