#include "node/repair/destination.h"

#include "node/peer/rpc.h"
#include "node/replica/messages.h"
#include "node/runtime/async.h"

namespace kindred {
namespace {

using Positions = std::vector<std::uint32_t>;

struct Offer {
  static constexpr MessageKind kKind{20};
  using Reply = Positions;

  Arc arc = 0;
  std::vector<VersionId> versions;
  Durability durability = Durability::configured;

  [[nodiscard]] bool well_formed() const { return arc < kArcCount; }
};

class MemberDestination final : public Destination {
 public:
  MemberDestination(ShardContext& shard, NodeId member, Durability durability)
      : shard_(shard), member_(member), durability_(durability) {}

  void offer(Arc arc, std::vector<VersionId> versions, Callback<Positions> done) override {
    shard_.rpc.call({member_, arc}, Offer{arc, std::move(versions), durability_}, std::move(done));
  }

  void deliver(const ObjectKey& key, std::string_view object, Callback<Ok> done) override {
    shard_.rpc.call({member_, shard_.view->config->arc_of(key)}, MergeCopy{key, object, {}, durability_},
                    std::move(done));
  }

 private:
  ShardContext& shard_;
  NodeId member_;
  Durability durability_;
};

}  // namespace

std::shared_ptr<Destination> member_as_destination(ShardContext& shard, NodeId member, Durability durability) {
  return std::make_shared<MemberDestination>(shard, member, durability);
}

void serve_offers(ShardContext& shard, Store& store) {
  shard.rpc.serve<Offer>([&store](NodeId, Offer offer, const Callback<Positions>& reply) {
    const auto confirm = [&store, reply, durability = offer.durability, rewinds = store.rewinds()](Positions lacking) {
      if (store.rewinds() != rewinds) return reply(Error{ErrorCode::unavailable, "the store has just lost writes"});
      store.when_durable(durability, then_say(std::move(lacking), reply));
    };
    find_lacking(store, offer.arc, std::move(offer.versions)).then(on_success<Positions>(reply, confirm));
  });
}

}  // namespace kindred
