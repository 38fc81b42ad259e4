#include "node/repair/comparison.h"

#include <algorithm>

#include "node/peer/rpc.h"
#include "node/runtime/async.h"

namespace kindred {
namespace {

constexpr std::size_t kArcsComparedAtOnce = 2;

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
      routine_(shard.loop, shard.log, "comparison", shard.options.repair_interval,
               [this](Callback<Ok> done) { compare_with_all(std::move(done)); }) {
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
    routine_.run_then(on_success<Ok>(reply, [this, reply](Ok) { reply(this_round_); }));
  });
  // A member that comes back may lack writes whose hints were lost in a crash. The others' hints get a head start.
  shard_.view.subscribe([this](const ClusterView& before) {
    const std::vector<NodeId>& up = shard_.view->up;
    if (std::includes(before.up.begin(), before.up.end(), up.begin(), up.end())) return;
    shard_.loop.after(shard_.options.repair_interval / 10, [this] { routine_.wake(); });
  });
}

Summary Comparison::shared_with(Seat peer, Arc arc) const {
  const Placement& placement = shard_.view->config->placement;
  const std::uint32_t later = std::max(placement.rank(peer, arc), placement.rank(shard_.view->seat, arc));
  return store_.summaries().of(arc, later + 1, kMaxCopies);
}

void Comparison::compare_with_all(Callback<Ok> done) {
  this_round_ = {};
  if (!shard_.view->ready()) return done(Ok{});
  std::vector<Target> peers = shards_of_members_up(*shard_.view);
  std::erase_if(peers, [this](Target peer) { return peer.node == shard_.view->self; });
  // One peer's trouble must not keep the others from being compared.
  auto outcome = std::make_shared<Status>(Ok{});
  const auto compare = [this, peers, outcome](std::size_t index, const Callback<Ok>& next) {
    compare_with(peers[index].node, peers[index].slot, [outcome, next](const Status& status) {
      if (!status) *outcome = status;
      next(Ok{});
    });
  };
  for_each_index(peers.size(), 1, compare, [outcome, done = std::move(done)](const Status&) { done(*outcome); });
}

void Comparison::compare_with(NodeId peer, std::uint32_t peer_shard, const Callback<Ok>& done) {
  const Member* member = shard_.view->config->member(peer);
  if (member == nullptr) return done(Ok{});
  CompareArcs request;
  for (const Arc arc : arcs_of(shard_)) {
    if (arc % member->shards != peer_shard) continue;
    const Summary summary = shared_with(member->seat, arc);
    if (summary.keys() > 0) request.digests.push_back({arc, summary.digest});
  }
  if (request.digests.empty()) return done(Ok{});
  const std::uint64_t bytes = codec::encode(request).size();
  this_round_.digest_bytes += bytes;
  shard_.counters.comparison_bytes += bytes;
  shard_.rpc.call({peer, peer_shard}, request,
                  on_success<std::vector<Arc>>(done, [this, peer, seat = member->seat, done](std::vector<Arc> arcs) {
                    std::erase_if(arcs, [](Arc arc) { return arc >= kArcCount; });
                    reconcile(peer, seat, std::move(arcs), done);
                  }));
}

void Comparison::reconcile(NodeId peer, Seat seat, std::vector<Arc> arcs, Callback<Ok> done) {
  const Sender sender{shard_, store_, throttle_, member_as_destination(shard_, peer)};
  const std::size_t count = arcs.size();
  const auto one_arc = [this, sender, seat, arcs = std::move(arcs)](std::size_t index, const Callback<Ok>& next) {
    const auto peer_owns = [this, seat, arc = arcs[index]](const ObjectKey& key) {
      return shard_.view->config->placement.owns(seat, key.bucket, arc);
    };
    sender.reconcile_arc(arcs[index], peer_owns, on_success<Sent>(next, [this, next](const Sent& sent) {
                           this_round_ += sent;
                           next(Ok{});
                         }));
  };
  for_each_index(count, kArcsComparedAtOnce, one_arc, std::move(done));
}

}  // namespace kindred
