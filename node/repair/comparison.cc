#include "node/repair/comparison.h"

#include <algorithm>

#include "node/peer/async_call.h"

namespace kindred {
namespace {

constexpr std::size_t kArcsComparedAtOnce = 2;
constexpr int kTimesAsked = 2;
constexpr Duration kBetweenAsking = std::chrono::milliseconds(20);

struct ArcDigest {
  Arc arc = 0;
  std::uint64_t digest = 0;

  [[nodiscard]] bool well_formed() const { return arc < kArcCount; }
};

struct CompareArcs {
  static constexpr MessageKind kKind{21};
  using Reply = std::vector<Arc>;  // Those that differ.

  std::vector<ArcDigest> digests;
};

}  // namespace

Comparison::Comparison(ShardContext& shard, Store& store, Throttle& throttle)
    : shard_(shard),
      store_(store),
      throttle_(throttle),
      job_(shard.loop, shard.log, "comparison", shard.options.repair_interval, [this] { return compare_with_all(); }) {
  shard_.rpc.serve<CompareArcs>(
      [this](NodeId from, const CompareArcs& request, const Callback<std::vector<Arc>>& reply) {
        const Member* peer = shard_.view->config->member(from);
        std::vector<Arc> differing;
        for (const auto& [arc, digest] : request.digests) {
          // An arc that is being refilled is on its way already.
          if (peer == nullptr || store_.state().unfilled.contains(arc)) continue;
          if (shared_with(peer->seat, arc).digest != digest) differing.push_back(arc);
        }
        reply(std::move(differing));
      });
  shard_.rpc.serve<CompareNow>([this](NodeId, CompareNow, const Callback<Sent>& reply) {
    job_.run_then(on_success<Ok>(reply, [this, reply](Ok) { reply(this_round_); }));
  });
  // A member that comes back may lack writes whose hints were lost in a crash. The others' hints get a head start.
  shard_.view.subscribe([this](const ClusterView& before) {
    const std::vector<NodeId>& up = shard_.view->up;
    if (std::includes(before.up.begin(), before.up.end(), up.begin(), up.end())) return;
    shard_.loop.after(shard_.options.repair_interval / 10, [this] { job_.wake(); });
  });
}

Summary Comparison::shared_with(Seat peer, Arc arc) const {
  const Placement& placement = shard_.view->config->placement;
  const std::uint32_t later = std::max(placement.rank(peer, arc), placement.rank(shard_.view->seat, arc));
  return store_.summaries().of(arc, later + 1, kMaxCopies);
}

Async<Ok> Comparison::compare_with_all() {
  this_round_ = {};
  Status outcome = Ok{};
  if (!shard_.view->ready()) co_return outcome;
  const std::vector<Target> shards = shards_of_members_up(*shard_.view);
  for (const Target peer : shards) {
    if (peer.node == shard_.view->self) continue;
    // One peer's trouble must not keep the others from being compared.
    const Status compared = co_await attempt(compare_with(peer));
    if (!compared) outcome = compared;
  }
  co_return outcome;
}

Async<Ok> Comparison::compare_with(Target peer) {
  const Member* member = shard_.view->config->member(peer.node);
  if (member == nullptr) co_return Ok{};
  const Seat seat = member->seat;
  std::vector<Arc> arcs = arcs_of(shard_);
  std::erase_if(arcs, [&](Arc arc) { return arc % member->shards != peer.slot; });
  // A write that is on its way makes its arc differ for a moment. Asking again is far cheaper than scanning the arc.
  for (int asked = 0; asked < kTimesAsked && !arcs.empty(); ++asked) {
    if (asked > 0) co_await sleep_for(shard_.loop, kBetweenAsking);
    arcs = co_await find_differing(peer, seat, arcs);
  }
  co_return co_await for_each_index(arcs.size(), kArcsComparedAtOnce,
                                    [&](std::size_t index) { return reconcile(peer.node, seat, arcs[index]); });
}

Async<std::vector<Arc>> Comparison::find_differing(Target peer, Seat seat, const std::vector<Arc>& arcs) {
  CompareArcs request;
  for (const Arc arc : arcs) {
    const Summary summary = shared_with(seat, arc);
    if (summary.keys() > 0) request.digests.push_back({arc, summary.digest});
  }
  if (request.digests.empty()) co_return std::vector<Arc>();
  const std::uint64_t bytes = codec::encode(request).size();
  this_round_.digest_bytes += bytes;
  shard_.counters.comparison_bytes += bytes;

  std::vector<Arc> differing = co_await async_call(shard_.rpc, peer, std::move(request));
  std::erase_if(differing, [](Arc arc) { return arc >= kArcCount; });
  co_return differing;
}

Async<Ok> Comparison::reconcile(NodeId peer, Seat seat, Arc arc) {
  const Sender sender{shard_, store_, throttle_, member_as_destination(shard_, peer)};
  const auto peer_owns = [&](const ObjectKey& key) {
    return shard_.view->config->placement.owns(seat, key.bucket, arc);
  };
  const Sent sent = co_await sender.reconcile_arc(arc, peer_owns);
  this_round_ += sent;
  co_return Ok{};
}

}  // namespace kindred
