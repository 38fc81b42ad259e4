#include "node/repair/handoff.h"

#include "node/replica/replica.h"

namespace kindred {

Handoff::Handoff(ShardContext& shard, Store& store, Outbox& outbox, Throttle& throttle)
    : shard_(shard),
      store_(store),
      outbox_(outbox),
      throttle_(throttle),
      job_(shard.loop, shard.log, "handoff", 2 * shard.options.heartbeat_interval, [this](const Callback<Ok>& done) {
        start_passes();
        done(Ok{});
      }) {
  shard_.view.subscribe([this](const ClusterView& before) {
    if (before.up != shard_.view->up) job_.wake();
  });
}

std::uint64_t Handoff::hints() const {
  std::uint64_t hints = 0;
  for (const auto& [destination, entries] : outbox_.backlog()) hints += destination_member(destination) ? entries : 0;
  return hints;
}

void Handoff::start_passes() {
  const ClusterView& view = *shard_.view;
  if (!view.ready()) return;
  for (const auto& [destination, entries] : std::map(outbox_.backlog())) {
    const std::optional<NodeId> member = destination_member(destination);
    if (!member || turns_[*member].next > shard_.loop.now()) continue;
    if (view.is_up(*member) || view.config->member(*member) == nullptr) start_pass(destination, *member);
  }
}

void Handoff::start_pass(const std::string& destination, NodeId member) {
  // A hint for a node that no longer holds the key can go: the copy itself stays until the owners have it.
  const auto still_holds = [this, member](const ObjectKey& key) {
    const ClusterConfig& config = *shard_.view->config;
    const Member* holder = config.member(member);
    return holder != nullptr && config.holds(holder->seat, key.bucket, config.arc_of(key));
  };
  turns_[member].next = Instant::max();
  const Sender sender{shard_, store_, throttle_, member_as_destination(shard_, member)};
  sender.drain(outbox_, destination, still_holds).then([this, member](const Result<Sent>& sent) {
    if (sent) shard_.counters.hints_delivered += sent->objects;
    Turn& turn = turns_[member];
    turn.back_off = sent ? Duration::zero() : longer_back_off(turn.back_off);
    turn.next = shard_.loop.now() + jittered(shard_.loop, turn.back_off);
  });
}

}  // namespace kindred
