#include "node/cluster/changes.h"

#include "node/peer/control_messages.h"
#include "node/peer/rpc.h"
#include "node/runtime/async.h"

namespace kindred {
namespace {

template <typename Request>
void ask_control(ShardContext& shard, Request request, const Callback<Ok>& done) {
  shard.view.when_ready(on_success<Ok>(done, [&shard, request = std::move(request), done](Ok) {
    shard.rpc.call({shard.view->self, 0}, request, done, 3 * kCallTimeout);
  }));
}

}  // namespace

void change_settings(ShardContext& shard, std::vector<SettingChange> changes, Callback<Ok> done) {
  ask_control(shard, ChangeSettings{std::move(changes)}, done);
}

void create_bucket_type(ShardContext& shard, std::string name, BucketType type, std::uint32_t copies,
                        Callback<Ok> done) {
  ask_control(shard, ChangeType{std::move(name), std::move(type), copies}, done);
}

void delete_bucket_type(ShardContext& shard, std::string name, Callback<Ok> done) {
  ask_control(shard, ChangeType{std::move(name)}, done);
}

}  // namespace kindred
