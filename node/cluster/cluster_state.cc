#include "node/cluster/cluster_state.h"

#include <algorithm>

namespace kindred {

ClusterState::ClusterState(Loop& loop, NodeRecords& records, std::function<void(const ClusterView&)> publish)
    : loop_(loop),
      records_(records),
      publish_(std::move(publish)),
      view_(first_view(records)),
      clocks_(records.agreed_time(), loop.wall_time(), loop.now()) {}

ClusterView ClusterState::first_view(const NodeRecords& records) {
  ClusterView view{.self = records.identity().id, .config = records.config(), .settings = records.settings()};
  if (const Member* self = view.config->member(view.self)) {
    view.seat = self->seat;
    view.up = {view.self};
  }
  return view;
}

void ClusterState::adopt(ClusterConfig config) {
  if (config.version <= view_.config->version) return;
  if (view_.config->version == 0) {
    view_.readiness = Readiness::starting;
    beats_waited_ = 0;
  }
  // A node that finds itself removed asks to join again with a new id in two cases: it has just been started, or its
  // name is listed under a later id, which means that its folder was rolled back. A node that leaves while it runs
  // must not ask, or the next commit would add it again.
  const Member* was = view_.config->member(view_.self);
  const bool wanted =
      view_.readiness == Readiness::starting || (was != nullptr && config.member_named(was->name) != nullptr);
  const bool removed_while_away = config.member(view_.self) == nullptr && wanted;
  records_.set_config(std::move(config));
  if (removed_while_away) records_.retire("while it was away, it was removed or started on another data folder");
  publish();
}

void ClusterState::merge(const Settings& settings) {
  if (records_.merge(settings)) publish();
}

void ClusterState::set_peers_up(std::vector<NodeId> peers) {
  peers_up_ = std::move(peers);
  publish();
}

void ClusterState::pin_readiness(std::optional<Readiness> readiness) {
  pinned_ = readiness;
  beats_waited_ = 0;
  if (readiness == Readiness::outside) publish();
}

void ClusterState::hear_clock(NodeId member, WallTime time, Instant not_before) {
  clocks_.hear(member, time, not_before, loop_.now());
}

void ClusterState::hear_linked_clock(NodeId node, WallTime time, Instant not_before) {
  if (view_.config->members.size() >= 3) return;
  clocks_.hear_linked(node, time, not_before, loop_.now());
  // At once, because the link is about to come up, and what it brings must not expire by a wrong clock.
  if (agree_on_time()) publish();
}

void ClusterState::beat() {
  const bool starting = view_.readiness == Readiness::starting;
  if (starting) ++beats_waited_;
  if (agree_on_time() || starting) publish();
}

void ClusterState::save_time_if_due() {
  const std::optional<AgreedTime> agreed = clocks_.last_agreed(loop_.now());
  if (!agreed || view_.config->members.size() < 2) return;
  const AgreedTime noted = records_.agreed_time().value_or(AgreedTime{});
  if (std::max(std::chrono::abs(agreed->earliest - noted.earliest), std::chrono::abs(agreed->latest - noted.latest)) >
      kSaveTimeInterval) {
    records_.set_agreed_time(*agreed);
  }
}

bool ClusterState::agree_on_time() {
  constexpr Duration kJitter = std::chrono::milliseconds(20);
  const WallTime own = loop_.wall_time();  // Before the steady clock, so that a pause in between expires nothing early.
  const TimeBounds time = clocks_.agree(own, loop_.now(), records_.config()->members.size() > 1);
  const bool changed = std::chrono::abs(time.earliest - view_.time.earliest) > kJitter ||
                       std::chrono::abs(time.latest - view_.time.latest) > kJitter;
  if (changed) view_.time = time;
  save_time_if_due();
  return changed;
}

void ClusterState::publish() {
  const Readiness before = view_.readiness;
  agree_on_time();
  const TimeBounds time = view_.time;
  view_ = first_view(records_);
  view_.time = time;
  if (pinned_ == Readiness::outside) view_.up.clear();
  const bool member = !view_.up.empty();
  for (const NodeId peer : peers_up_) {
    if (member && view_.config->member(peer) != nullptr) view_.up.push_back(peer);
  }
  std::sort(view_.up.begin(), view_.up.end());

  const bool waiting =
      before == Readiness::starting && beats_waited_ <= kStartupWaitBeats && !(member && view_.all_up());
  view_.readiness = waiting ? Readiness::starting : member ? Readiness::ready : Readiness::outside;
  if (pinned_) view_.readiness = *pinned_;
  publish_(view_);
}

}  // namespace kindred
