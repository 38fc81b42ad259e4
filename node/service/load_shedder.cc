#include "node/service/load_shedder.h"

#include <algorithm>

#include "node/coordinator/coordinator.h"
#include "node/peer/rpc.h"

namespace kindred {
namespace {

constexpr Duration kProbeDelay = std::chrono::milliseconds(1);
constexpr Duration kProbeTimeout = std::chrono::milliseconds(500);
constexpr std::size_t kMembersProbed = 2;

// With fewer requests than this under way, a wait that lasts is not of their making. The network may have become
// slower, so the estimate of what it takes moves a part of the way towards each ping.
constexpr std::size_t kFewUnderWay = 128;
constexpr int kPingsToAdapt = 32;

}  // namespace

LoadShedder::LoadShedder(ShardContext& shard, const Coordinator& coordinator)
    : shard_(shard), coordinator_(coordinator) {
  shard_.view.subscribe([this](const ClusterView& before) {
    if (before.up != shard_.view->up) quickest_ping_ = Duration::max();
  });
}

Status LoadShedder::admit() {
  if (!probing_ && quota_.wants_round()) begin_round();
  if (quota_.admit()) return Ok{};
  ++shard_.counters.overloads;
  return Error{ErrorCode::overload, "overload"};
}

void LoadShedder::begin_round() {
  probing_ = true;
  quota_.begin_round();
  shard_.loop.after(kProbeDelay, [this, due = shard_.loop.now() + kProbeDelay] { ping(shard_.loop.now() - due); });
}

// Always the same members, so that the quickest ping says what the network takes.
void LoadShedder::ping(Duration timer_wait) {
  const ClusterView& view = *shard_.view;
  const bool alone = view.up.size() < 2;
  if (alone && shard_.index < shard_.store_count) return end_round(timer_wait);
  const auto answered = [this, timer_wait, sent = shard_.loop.now(),
                         ended = std::make_shared<bool>(false)](const Status& status) {
    if (std::exchange(*ended, true)) return;
    const Duration took = shard_.loop.now() - sent;
    if (status) quickest_ping_ = std::min(quickest_ping_, took);
    if (status && coordinator_.under_way() < kFewUnderWay) quickest_ping_ += (took - quickest_ping_) / kPingsToAdapt;
    end_round(timer_wait + took - std::min(quickest_ping_, took));
  };
  // A shard without a store passes its requests to one that has, where they may wait.
  if (alone) return shard_.rpc.call({view.self, shard_.index}, Ping{}, answered, kProbeTimeout);
  const auto self = static_cast<std::size_t>(std::ranges::find(view.up, view.self) - view.up.begin());
  for (std::size_t step = 1; step <= std::min(kMembersProbed, view.up.size() - 1); ++step) {
    shard_.rpc.call({view.up[(self + step) % view.up.size()], shard_.index}, Ping{}, answered, kProbeTimeout);
  }
}

void LoadShedder::end_round(Duration waited) {
  probing_ = false;
  quota_.end_round(waited, coordinator_.under_way(), shard_.loop.now());
  if (quota_.wants_round()) begin_round();
}

}  // namespace kindred
