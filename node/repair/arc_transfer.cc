#include "node/repair/arc_transfer.h"

#include <algorithm>
#include <utility>

#include "node/peer/async_call.h"

namespace kindred {
namespace {

constexpr std::size_t kArcsFilledAtOnce = 4;
constexpr Duration kSendingTime = std::chrono::seconds(2);  // For one request, so that it ends well before its timeout.

struct ArcProgress {
  std::optional<std::string> next;
  std::uint64_t bytes = 0;
  std::vector<std::uint32_t> unsure;  // The values of n_val for which the sender may lack keys of the arc.
};

// Asks a member to send the caller what it lacks of one page of an arc.
struct SendArc {
  static constexpr MessageKind kKind{23};
  using Reply = ArcProgress;

  Arc arc = 0;
  std::string start;

  [[nodiscard]] bool well_formed() const { return arc < kArcCount; }
};

// While a move switches, the former owners still get every write.
std::vector<std::uint32_t> unsure_counts(const ClusterView& view, const StoreState& state, Arc arc) {
  const ClusterConfig& config = *view.config;
  std::uint32_t rank = config.placement.rank(view.seat, arc);
  if (config.phase == MovePhase::switching) rank = std::min(rank, config.other->rank(view.seat, arc));
  std::vector<std::uint32_t> unsure;
  for (std::uint32_t copies = 1; copies <= kMaxCopies; ++copies) {
    if (copies <= rank || !state.is_sure(arc, copies)) unsure.push_back(copies);
  }
  return unsure;
}

Async<ArcProgress> send_page(Sender sender, NodeId receiver, SendArc request) {
  std::vector<std::uint32_t> unsure = unsure_counts(*sender.shard.view, sender.store.state(), request.arc);
  const std::uint64_t rewinds = sender.store.rewinds();
  VersionPage page = co_await read_versions(sender.store, request.arc, request.start);
  const std::shared_ptr<const ClusterConfig> config = sender.shard.view->config;
  const Member* member = config->member(receiver);
  std::erase_if(page.versions, [&](const KeyVersion& version) {
    return member == nullptr || !config->holds(member->seat, version.key.bucket, request.arc);
  });
  sender.deadline = sender.shard.loop.now() + kSendingTime;
  const Sent sent = co_await sender.reconcile(request.arc, std::move(page.versions));
  // An unfinished page goes on after the last key sent. From its start it might never end, since a key that is newer
  // at the receiver is always found lacking, and such keys could use up each request's time.
  if (!sent.complete) page.next = sent.last_key ? position_after(*sent.last_key) : request.start;
  if (sender.store.rewinds() != rewinds) co_return Error{ErrorCode::unavailable, "the store has just lost writes"};
  co_return ArcProgress{std::move(page.next), sent.object_bytes, std::move(unsure)};
}

}  // namespace

ArcTransfer::ArcTransfer(ShardContext& shard, Store& store, Throttle& throttle)
    : shard_(shard),
      store_(store),
      throttle_(throttle),
      job_(shard.loop, shard.log, "filling", std::chrono::minutes(1), [this] { return run(); }) {
  shard_.rpc.serve<SendArc>([this](NodeId from, SendArc request, Callback<ArcProgress> reply) {
    send_page({shard_, store_, throttle_, member_as_destination(shard_, from)}, from, std::move(request))
        .then(std::move(reply));
  });
  shard_.rpc.serve<GetSureArcs>([this](NodeId, GetSureArcs, const Callback<ArcsByCopies>& reply) {
    ArcsByCopies sure = owned_arcs(shard_);
    sure.keep_if([this](Arc arc, std::uint32_t copies) { return store_.state().is_sure(arc, copies); });
    reply(std::move(sure));
  });
  shard_.rpc.serve<RecoverArcs>(
      [this](NodeId, const RecoverArcs& request, const Callback<Ok>& reply) { recover(request, reply); });
  store_.on_rewound([this] {
    start_over();
    note_admission();
  });
  note_admission();
  shard_.view.subscribe([this](const ClusterView& before) {
    const ClusterView& view = *shard_.view;
    note_admission();
    if (before.config != view.config) move_possible_loss(shard_, store_, *before.config);
    if (before.config->move_began_in != view.config->move_began_in) start_over();
    if (before.config != view.config || before.up != view.up || before.readiness != view.readiness) job_.wake();
  });
}

// A founder or a newcomer has missed nothing. The store itself says that it is one, so that a crash just after the
// admission does not make it look like a store that was lost.
void ArcTransfer::note_admission() {
  if (shard_.view->config->version == 0 && !store_.state().awaits_admission) {
    store_.change_state([](StoreState& state) { state.awaits_admission = true; });
    store_.when_durable(Durability::fsynced, [](const Status&) {});
  }
  const Member* self = shard_.view->config->member(shard_.view->self);
  if (self == nullptr || !store_.state().awaits_admission) return;
  store_.change_state([self](StoreState& state) {
    state.awaits_admission = false;
    if (!self->replacement) state.unfilled = {};
  });
}

void ArcTransfer::hold_refill(bool held) {
  if (std::exchange(held_, held) && !held) job_.wake();
}

void ArcTransfer::start_over() {
  ++attempt_;
  pulled_.clear();
  job_.wake();
}

bool ArcTransfer::is_gaining(Arc arc) const {
  const ClusterConfig& config = *shard_.view->config;
  const StoreState& state = store_.state();
  return config.sources_of_gain(shard_.view->seat, arc) > 0 &&
         !(state.move == config.move_began_in && state.moved_in.contains(arc));
}

bool ArcTransfer::has_moved_in() const {
  const std::vector<Arc> arcs = arcs_of(shard_);
  return std::none_of(arcs.begin(), arcs.end(), [this](Arc arc) { return is_gaining(arc); });
}

std::vector<Arc> ArcTransfer::arcs_left() const {
  if (shard_.view->config->member(shard_.view->self) == nullptr) return {};
  std::vector<Arc> arcs = arcs_of(shard_);
  std::erase_if(arcs, [this](Arc arc) { return !store_.state().unfilled.contains(arc) && !is_gaining(arc); });
  return arcs;
}

std::vector<NodeId> ArcTransfer::sources_left(Arc arc) const {
  const ClusterView& view = *shard_.view;
  const ClusterConfig& config = *view.config;
  const auto pulled = pulled_.find(arc);
  std::vector<NodeId> sources;
  const auto add = [&](std::span<const Seat> seats) {
    for (const Seat seat : seats) {
      const Member* member = config.member(seat);
      if (member == nullptr || member->id == view.self || std::count(sources.begin(), sources.end(), member->id) > 0)
        continue;
      if (pulled == pulled_.end() || !pulled->second.sources.contains(member->id)) sources.push_back(member->id);
    }
  };
  const std::uint32_t most = config.placement.copies.most();
  if (store_.state().unfilled.contains(arc) && config.placement.rank(view.seat, arc) < most) {
    add(config.placement.layout.owners(arc, most));
    if (config.phase == MovePhase::switching) add(config.other->layout.owners(arc, config.other->copies.most()));
  }
  add(config.placement.layout.owners(arc, config.sources_of_gain(view.seat, arc)));
  return sources;
}

Async<Ok> ArcTransfer::run() {
  const std::vector<Arc> arcs = shard_.view->ready() ? arcs_left() : std::vector<Arc>();
  if (!arcs.empty() && !began_) {
    began_ = shard_.loop.now();
    arcs_done_ = bytes_ = 0;
  }
  co_await for_each_index(arcs.size(), kArcsFilledAtOnce, [&](std::size_t index) { return fill(arcs[index]); });
  if (arcs.empty() || arcs_left().empty()) began_.reset();
  co_return co_await recover_from_peers();
}

// Pulls from each source that is up. With one down, the arc stays unfinished until the view changes.
Async<Ok> ArcTransfer::fill(Arc arc) {
  for (std::vector<NodeId> sources = sources_left(arc); !sources.empty(); sources = sources_left(arc)) {
    const auto source = std::ranges::find_if(sources, [this](NodeId node) { return shard_.view->is_up(node); });
    if (source == sources.end()) co_return Ok{};
    co_await pull(arc, *source);
  }
  if (held_ && store_.state().unfilled.contains(arc)) co_return Ok{};
  co_await store_.has_room();
  finish(arc);
  co_return Ok{};
}

void ArcTransfer::finish(Arc arc) {
  const ClusterView& view = *shard_.view;
  const std::set<std::uint32_t> gained = view.config->counts_gained(view.seat, arc);
  const std::uint32_t rank = view.config->placement.rank(view.seat, arc);
  std::vector<std::uint32_t> lost;
  for (const std::uint32_t copies : view.config->copy_counts()) {
    const bool needed = gained.contains(copies) || (rank < copies && store_.state().unfilled.contains(arc));
    if (needed && !pulled_[arc].whole.contains(copies)) lost.push_back(copies);
  }
  if (!lost.empty() && store_.state().possibly_lost.empty()) {
    shard_.log.error("keys may be lost, since no owner has all of them; `kindred status` says what to do");
  }
  pulled_.erase(arc);
  ++arcs_done_;
  const std::uint64_t move = view.config->move_began_in;
  const WallTime now = shard_.latest_time();
  store_.change_state([&](StoreState& state) {
    for (const std::uint32_t copies : lost) state.possibly_lost.insert(arc, copies);
    if (std::exchange(state.move, move) != move) state.moved_in = {};
    state.moved_in.insert(arc);
    state.unfilled.erase(arc);
    state.filled_at = std::max(state.filled_at, now);
  });
}

// An owner that was down when a loss was accepted, or when the keys came back, learns of it here. Not during a move,
// in which a peer may be sure of an n_val only because the keys that were lost do not have it yet.
Async<Ok> ArcTransfer::recover_from_peers() {
  const std::shared_ptr<const ClusterConfig> config = shard_.view->config;
  if (store_.state().possibly_lost.empty() || config->other || !shard_.view->ready()) co_return Ok{};
  const std::vector<Target> peers = shards_of_members_up(*shard_.view);
  for (const Target peer : peers) {
    if (peer.node == shard_.view->self) continue;
    ArcsByCopies offered = co_await async_call(shard_.rpc, peer, GetSureArcs{});
    offered.keep_if(std::bind_front(&ArcsByCopies::contains, store_.state().possibly_lost));
    const ArcSet arcs = offered.arcs();
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      if (arcs.contains(arc)) co_await pull(arc, peer.node);
    }
    if (shard_.view->config != config) co_return Error{ErrorCode::conflict, "the cluster has changed"};
    offered.keep_if([this](Arc arc, std::uint32_t copies) { return pulled_[arc].whole.contains(copies); });
    std::erase_if(pulled_, [&arcs](const auto& entry) { return arcs.contains(entry.first); });
    vouch_for(store_, offered);
  }
  co_return Ok{};
}

void ArcTransfer::recover(const RecoverArcs& request, const Callback<Ok>& reply) {
  const std::vector<Arc> filling = arcs_left();
  if (store_.halted()) return reply(*store_.halted());
  if (request.config_version != shard_.view->config->version) {
    return reply(Error{ErrorCode::conflict, "the cluster has changed"});
  }
  if (std::ranges::any_of(filling, std::bind_front(&ArcSet::contains, request.arcs.arcs()))) {
    return reply(Error{ErrorCode::conflict, shard_.options.name + " is still receiving arcs"});
  }
  vouch_for(store_, request.arcs);
  store_.when_durable(Durability::fsynced, reply);
}

Async<Ok> ArcTransfer::pull(Arc arc, NodeId source) {
  const std::uint64_t attempt = attempt_;
  const Target holder{source, arc};
  std::set<std::uint32_t> unsure;
  for (SendArc request{arc};;) {
    ArcProgress progress = co_await async_call(shard_.rpc, holder, request, 2 * kCallTimeout);
    if (attempt != attempt_) co_return Ok{};
    bytes_ += progress.bytes;
    unsure.insert(progress.unsure.begin(), progress.unsure.end());
    if (!progress.next) break;
    request.start = *std::move(progress.next);
  }
  Pulled& pulled = pulled_[arc];
  pulled.sources.insert(source);
  for (std::uint32_t copies = 1; copies <= kMaxCopies; ++copies) {
    if (!unsure.contains(copies)) pulled.whole.insert(copies);
  }
  co_return Ok{};
}

TransferStatus ArcTransfer::status() const {
  const std::vector<Arc> arcs = arcs_left();
  if (arcs.empty()) return {};
  TransferStatus status{.arcs_left = arcs.size(), .arcs_total = arcs.size()};
  std::set<std::string> absent;
  for (const Arc arc : arcs) {
    for (const NodeId source : sources_left(arc)) {
      if (!shard_.view->is_up(source)) absent.insert(shard_.view->name_of(source));
    }
  }
  status.waiting_for.assign(absent.begin(), absent.end());
  if (!began_) return status;
  status.arcs_total += arcs_done_;
  status.bytes = bytes_;
  if (arcs_done_ > 0 && absent.empty()) status.time_left = (shard_.loop.now() - *began_) * arcs.size() / arcs_done_;
  return status;
}

}  // namespace kindred
