#pragma once

#include "node/view/view.h"

namespace kindred {

// Where a member listens now. Each member keeps its own up to date, as a setting.
struct Addresses {
  std::string peer;
  std::string pb;
  std::string http;
  bool votes_on_claims = false;  // False while it runs a release that would take a ballot for a delete.

  bool operator==(const Addresses&) const = default;
};

[[nodiscard]] Addresses addresses_of(const ClusterView& view, const Member& member);
[[nodiscard]] SettingChange announce_addresses(NodeId node, const Addresses& addresses);

// A member that has announced nothing yet is taken to vote, so that claims stay safe while one joins.
[[nodiscard]] bool all_vote_on_claims(const ClusterView& view);

// A move is unconfirmed when copied data folders have started at new addresses and no other member vouched for them.
// The originals may then still exist. So until an operator confirms the move, these nodes link only with each other,
// exchange nothing with other clusters, and deliver no jobs.
inline constexpr const char* kUnconfirmedMove = "unconfirmed-move";
inline constexpr const char* kUnconfirmedMoveNote =
    "This cluster runs on copied data folders at new addresses, so replication and delivery are held and no node can "
    "join. If it has moved and the originals will never start again, run `kindred cluster confirm-move`. If it is a "
    "separate cluster, stop it and run `kindred cluster fork` on each folder.";

[[nodiscard]] bool is_move_unconfirmed(const SettingsTable& settings);

// The setting that begins or ends that state, stamped to win over `present`.
[[nodiscard]] Settings unconfirmed_move(const SettingsTable& present, bool unconfirmed);

}  // namespace kindred
