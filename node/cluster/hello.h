#pragma once

#include <optional>

#include "base/time.h"
#include "node/view/config.h"
#include "node/view/settings.h"

namespace kindred {

// A node as it describes itself.
struct Candidate {
  Member member;               // Without a seat.
  std::uint64_t founders = 0;  // A hash of the names of the founders that it was given. Zero for none.
  bool on_its_own = false;     // Nothing in its flags or its folder names another node, so it does not ask to join.
  std::uint64_t starts = 0;    // As in its Identity.
};

// Makes a hello a question from a data folder at a new address: who answers here? It is sent under a made-up id.
struct MoveQuery {
  NodeId member{};           // The id in that folder.
  bool fenced = false;       // It knows by now that it is a copy.
  bool same_folder = false;  // Its files are the very ones that served at the old address.
};

// The heartbeat, which also spreads configurations and settings, and by which nodes found or ask to join a cluster.
struct Hello {
  std::string cluster_name;
  Candidate sender;
  bool is_reply = false;
  bool wants_reply = false;
  bool wants_settings = false;
  std::uint64_t config_version = 0;  // The latest that it has seen, even if it is no member.
  std::uint64_t settings_digest = 0;
  std::uint64_t finished_version = 0;  // The version for which it has done its part of a move.
  std::optional<ClusterConfig> config;
  std::optional<Settings> settings;
  std::vector<std::string> member_addresses;  // As they are now. Sent to a node outside, which must reach them all.
  std::optional<WallTime> wall_time;          // By the sender's own clock.
  std::optional<MoveQuery> move_query;
  std::string original_at;  // In a reply to a second process with a member's id: where that member answers.
  bool move_unconfirmed = false;
};

}  // namespace kindred
