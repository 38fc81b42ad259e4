#include "node/repair/filler.h"

#include <algorithm>
#include <utility>

#include "node/peer/rpc.h"
#include "node/runtime/async.h"

namespace kindred {
namespace {

constexpr std::size_t kArcsFilledAtOnce = 4;
constexpr Duration kSendingTime = std::chrono::seconds(2);  // For one request, so that it ends well before its timeout.

struct ArcProgress {
  std::optional<std::string> next;
  std::uint64_t bytes = 0;
};

// Asks a member to send the caller what it lacks of one page of an arc.
struct SendArc {
  static constexpr MessageKind kKind{23};
  using Reply = ArcProgress;

  Arc arc = 0;
  std::string start;

  [[nodiscard]] bool well_formed() const { return arc < kArcCount; }
};

}  // namespace

Filler::Filler(ShardContext& shard, Store& store, Throttle& throttle)
    : shard_(shard),
      store_(store),
      throttle_(throttle),
      routine_(shard.loop, shard.log, "filling", std::chrono::minutes(1),
               [this](const Callback<Ok>& done) { run(done); }) {
  serve_arcs();
  store_.on_rewound([this] { start_over(); });
  shard_.view.subscribe([this](const ClusterView& before) {
    const ClusterView& view = *shard_.view;
    const Member* self = view.config->member(view.self);
    // A founder or a newcomer has missed nothing.
    if (before.config->version == 0 && self != nullptr && !self->replacement) {
      store_.change_state([](StoreState& state) { state.unfilled = {}; });
    }
    if (before.config->move_began_in != view.config->move_began_in) start_over();
    if (before.config != view.config || before.up != view.up || before.readiness != view.readiness) routine_.wake();
  });
}

void Filler::serve_arcs() {
  shard_.rpc.serve<SendArc>([this](NodeId from, const SendArc& request, const Callback<ArcProgress>& reply) {
    const auto send = [this, from, request, reply](VersionPage page) {
      const ClusterConfig& config = *shard_.view->config;
      const Member* asker = config.member(from);
      std::erase_if(page.versions, [&](const KeyVersion& version) {
        return asker == nullptr || !config.holds(asker->seat, version.key.bucket, request.arc);
      });
      const Sender sender{shard_, store_, throttle_, member_as_destination(shard_, from),
                          shard_.loop.now() + kSendingTime};
      // Starting an unfinished page again would not do: a key that is newer at the receiver is always found lacking,
      // and might use up each request's time.
      const auto report = [reply, start = request.start, next = page.next](const Sent& sent) {
        const std::string reached = sent.last_key ? position_after(*sent.last_key) : start;
        reply(ArcProgress{sent.complete ? next : reached, sent.object_bytes});
      };
      sender.reconcile(request.arc, std::move(page.versions), on_success<Sent>(reply, report));
    };
    read_versions(store_, request.arc, request.start, on_success<VersionPage>(reply, send));
  });
}

void Filler::start_over() {
  ++attempt_;
  pulled_.clear();
  routine_.wake();
}

bool Filler::is_gaining(Arc arc) const {
  const ClusterConfig& config = *shard_.view->config;
  const StoreState& state = store_.state();
  return config.sources_of_gain(shard_.view->seat, arc) > 0 &&
         !(state.move == config.move_began_in && state.moved_in.contains(arc));
}

bool Filler::has_moved_in() const {
  const std::vector<Arc> arcs = arcs_of(shard_);
  return std::none_of(arcs.begin(), arcs.end(), [this](Arc arc) { return is_gaining(arc); });
}

std::vector<Arc> Filler::arcs_left() const {
  if (shard_.view->config->member(shard_.view->self) == nullptr) return {};
  std::vector<Arc> arcs = arcs_of(shard_);
  std::erase_if(arcs, [this](Arc arc) { return !store_.state().unfilled.contains(arc) && !is_gaining(arc); });
  return arcs;
}

std::vector<NodeId> Filler::sources_left(Arc arc) const {
  const ClusterView& view = *shard_.view;
  const ClusterConfig& config = *view.config;
  const auto pulled = pulled_.find(arc);
  std::vector<NodeId> sources;
  const auto add = [&](std::span<const Seat> seats) {
    for (const Seat seat : seats) {
      const Member* member = config.member(seat);
      if (member == nullptr || member->id == view.self || std::count(sources.begin(), sources.end(), member->id) > 0)
        continue;
      if (pulled == pulled_.end() || !pulled->second.contains(member->id)) sources.push_back(member->id);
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

void Filler::run(const Callback<Ok>& done) {
  const std::vector<Arc> arcs = shard_.view->ready() ? arcs_left() : std::vector<Arc>();
  if (arcs.empty()) {
    began_.reset();
    return done(Ok{});
  }
  if (!began_) {
    began_ = shard_.loop.now();
    arcs_done_ = bytes_ = 0;
  }
  for_each_index(
      arcs.size(), kArcsFilledAtOnce,
      [this, arcs](std::size_t index, const Callback<Ok>& next) { fill(arcs[index], next); },
      on_success<Ok>(done, [this, done](Ok) {
        if (arcs_left().empty()) began_.reset();
        done(Ok{});
      }));
}

// Pulls from each source that is up. With one down, the arc stays unfinished until the view changes.
void Filler::fill(Arc arc, const Callback<Ok>& done) {
  const auto step = [this, arc](const Callback<Next>& next) {
    const std::vector<NodeId> sources = sources_left(arc);
    const auto source =
        std::find_if(sources.begin(), sources.end(), [this](NodeId n) { return shard_.view->is_up(n); });
    if (source != sources.end()) return pull(arc, *source, then_say(Next::again, next));
    if (!sources.empty()) return next(Next::stop);
    if (const Status room = store_.database().has_room(); !room) return next(room.error());
    pulled_.erase(arc);
    ++arcs_done_;
    store_.change_state([&, move = shard_.view->config->move_began_in](StoreState& state) {
      if (std::exchange(state.move, move) != move) state.moved_in = {};
      state.moved_in.insert(arc);
      state.unfilled.erase(arc);
    });
    next(Next::stop);
  };
  repeat(shard_.loop, step, done);
}

void Filler::pull(Arc arc, NodeId source, Callback<Ok> done) {
  auto request = std::make_shared<SendArc>(SendArc{arc});
  const auto step = [this, request, source, attempt = attempt_](const Callback<Next>& next) {
    const auto received = [this, request, source, attempt, next](const ArcProgress& progress) {
      if (attempt != attempt_) return next(Next::stop);
      bytes_ += progress.bytes;
      request->start = progress.next.value_or("");
      if (!progress.next) pulled_[request->arc].insert(source);
      next(progress.next ? Next::again : Next::stop);
    };
    shard_.rpc.call({source, request->arc}, *request, on_success<ArcProgress>(next, received), 2 * kCallTimeout);
  };
  repeat(shard_.loop, step, std::move(done));
}

TransferStatus Filler::status() const {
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
