#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ring/layout.h"

namespace kindred {

enum class ClusterId : std::uint64_t {};

// Bucket properties by name. Each value is JSON text, such as 3, true or "quorum" with its quotes.
using Properties = std::map<std::string, std::string>;

struct Member {
  NodeId id{};
  Seat seat{};
  std::string name;
  std::string zone;
  std::string address;       // Its peer address when it was admitted. A setting overrides it.
  std::uint32_t shards = 1;  // Those that have a store.
  bool replacement = false;  // It took the seat of a member that lost its data, so it began with arcs to refill.

  bool operator==(const Member&) const = default;
};

// The part of a bucket type that members must agree on. Later changes of its properties are settings.
struct BucketType {
  Properties initial;                  // As given when it was created.
  std::uint32_t placement_prefix = 0;  // See arc_of(). It never changes, even if the type is made again.
  std::uint64_t created_in = 0;        // The configuration version; tells a type from an earlier one of its name.
  bool deleted = false;                // The record stays, because its tombstones must still find their owners.

  bool operator==(const BucketType&) const = default;
};

// How many copies keys have, where that is not kDefaultCopies. An entry with no bucket name is for a whole type.
struct CopyCounts {
  std::map<BucketId, std::uint32_t> overrides;

  [[nodiscard]] std::uint32_t of(const BucketId& bucket) const;
  [[nodiscard]] std::uint32_t most() const;

  // Calls `visit(before, after)` with the numbers that the same keys have here and in `next`, for all keys.
  void for_each_change(const CopyCounts& next, auto visit) const {
    visit(kDefaultCopies, kDefaultCopies);
    for (const auto& [bucket, before] : overrides) visit(before, next.of(bucket));
    for (const auto& [bucket, after] : next.overrides) visit(of(bucket), after);
  }

  bool operator==(const CopyCounts&) const = default;
};

// Says who owns each key.
struct Placement {
  Layout layout;
  CopyCounts copies;

  [[nodiscard]] std::span<const Seat> owners(const BucketId& bucket, Arc arc) const {
    return layout.owners(arc, copies.of(bucket));
  }
  [[nodiscard]] bool owns(Seat seat, const BucketId& bucket, Arc arc) const;

  // The seat owns the arc for buckets with more copies than this. kMaxCopies if it is no owner at all.
  [[nodiscard]] std::uint32_t rank(Seat seat, Arc arc) const;

  bool operator==(const Placement&) const = default;
};

// A move goes through these in order. Each ends when every member has done its part.
enum class MovePhase : std::uint8_t {
  none,       // Only `placement` counts.
  filling,    // Writes need both placements. Reads use `placement` while the owners in `other`, the next, fill.
  switching,  // The two have changed places. Writes need both until no member reads from `other`, the previous.
  releasing,  // Only `placement` counts. Former owners hand over and drop their copies.
};

// What the members have agreed on. There is one for each version.
struct ClusterConfig {
  ClusterId cluster{};
  std::string name;
  std::uint64_t version = 0;  // Zero on a node that belongs to no cluster yet.
  std::uint64_t plans = 0;    // How many membership plans have been committed.
  std::vector<Member> members;
  Placement placement;  // A seat with no member is a removed node's, whose copies are being made again.
  MovePhase phase = MovePhase::none;
  std::optional<Placement> other;  // While filling or switching.
  std::uint64_t move_began_in = 0;
  std::map<std::string, BucketType> types;      // Without `default`.
  std::vector<std::uint64_t> recent_proposals;  // Lets a proposer see that its change was the one chosen.

  // Null if there is none.
  [[nodiscard]] const Member* member(NodeId id) const;
  [[nodiscard]] const Member* member(Seat seat) const;
  [[nodiscard]] const Member* member_named(std::string_view member_name) const;
  [[nodiscard]] const BucketType* active_type(const std::string& type_name) const;

  [[nodiscard]] Arc arc_of(const ObjectKey& key) const;

  // Whether writes of this bucket and arc go to the seat, under either placement.
  [[nodiscard]] bool holds(Seat seat, const BucketId& bucket, Arc arc) const;

  // Where keys will be once the move, if any, has ended.
  [[nodiscard]] const Placement& target() const { return phase == MovePhase::filling ? *other : placement; }

  // The values of n_val that keys can have under `placement`.
  [[nodiscard]] std::set<std::uint32_t> copy_counts() const;

  // While filling: the present n_val of the keys of this arc that the seat is gaining.
  [[nodiscard]] std::set<std::uint32_t> counts_gained(Seat seat, Arc arc) const;

  // While filling: how many of the arc's present owners hold keys that the seat is gaining. Zero if it gains none.
  [[nodiscard]] std::uint32_t sources_of_gain(Seat seat, Arc arc) const;

  [[nodiscard]] bool well_formed() const;
  bool operator==(const ClusterConfig&) const = default;
};

}  // namespace kindred
