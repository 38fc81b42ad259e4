#include <algorithm>
#include <utility>

#include "test/sim/faults/faults.h"
#include "test/sim/world/requests.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;
using Kind = MembershipChange::Kind;

template <typename T>
void ask_any_member(Stage& stage, const std::string& what, Request<T> request) {
  Machine& via = stage.any_member();
  stage.note(fmt::format("the operator asks {} to {}", via.name(), what));
  // A repair changes no configuration, and waits for hours if a frame of it is lost.
  constexpr std::size_t kChanges = std::is_same_v<T, RepairSummary> ? 0 : 1;
  stage.unanswered_changes += kChanges;
  via.ask(std::move(request), [&stage, what](const Result<T>& result) {
    stage.unanswered_changes -= kChanges;
    stage.note(what + ": " + (result ? "done" : result.error().message));
  });
}

void commit_soon(Stage& stage) {
  stage.later(stage.random().between(50ms, 800ms), [&] {
    ask_any_member(stage, "commit", committing());
    if (stage.random().percent(30)) ask_any_member(stage, "commit", committing());
  });
}

bool join(Stage& stage) {
  if (stage.cluster.machines().size() >= kMostMembers) return false;
  stage.cluster.add_machine(stage.any_member());
  commit_soon(stage);
  return true;
}

bool leave(Stage& stage) {
  if (!can_spare_member(stage)) return false;
  Machine& member = stage.any_member();
  if (stage.name_reused.contains(&member)) return false;
  stage.departing.insert(&member);
  change_membership(stage, {.kind = Kind::leave, .name = member.name()});
  return true;
}

bool replace(Stage& stage) {
  if (stage.cluster.machines().size() >= kMostMembers) return false;
  Machine& member = stage.any_member();
  if (stage.name_reused.contains(&member)) return false;
  const Machine& successor = stage.cluster.add_machine(stage.any_member());
  stage.departing.insert(&member);
  stage.later(stage.random().between(200ms, 1s), [&] {
    // Replacing a member that seems down gives up its disk, which may hold the only copy of a write.
    if (!stage.cluster.united()) return commit_soon(stage);
    change_membership(stage, {.kind = Kind::replace, .name = member.name(), .successor = successor.name()});
  });
  return true;
}

bool resize(Stage& stage) {
  // One copy would not outlive its disk.
  const std::string copies = std::to_string(stage.random().between(stage.victim != nullptr ? 2 : 1, kMaxCopies));
  ask_any_member(stage, "set n_val to " + copies, setting_property(stage.resized, "n_val", copies));
  return true;
}

bool repair(Stage& stage) {
  ask_any_member(stage, "repair", repairing());
  return true;
}

bool change_address(Stage& stage) {
  if (std::exchange(stage.address_changed, true)) return false;
  Machine& member = stage.any_member();
  member.stop(Stop::clean);
  member.options().peer_address = fmt::format("{}:{}", member.name(), stage.random().between(9000, 60'000));
  stage.note(member.name() + " moves to " + member.address());
  stage.later(stage.any_span(), [&] { stage.start(member); });
  return true;
}

}  // namespace

bool can_spare_member(Stage& stage) {
  const auto stays = [&](Machine* member) { return !stage.departing.contains(member); };
  return std::ranges::count_if(stage.cluster.members(), stays) > std::ptrdiff_t{kFewestMembers};
}

void change_membership(Stage& stage, const MembershipChange& change) {
  const char* verb = change.kind == Kind::leave ? "leave" : change.kind == Kind::remove ? "remove" : "replace";
  ask_any_member(stage, fmt::format("stage {} {} {}", verb, change.name, change.successor), staging(change));
  commit_soon(stage);
}

std::vector<Fault> operator_actions() {
  return {{"join", join},    {"leave", leave},   {"replace", replace},
          {"n_val", resize}, {"repair", repair}, {"new address", change_address}};
}

}  // namespace kindred::sim
