#include "node/view/config.h"

#include <algorithm>

namespace kindred {
namespace {

const Member* find_member(const std::vector<Member>& members, auto matches) {
  const auto found = std::find_if(members.begin(), members.end(), matches);
  return found == members.end() ? nullptr : &*found;
}

bool is_valid(const Placement& placement) {
  return !placement.layout.seats.empty() &&
         std::all_of(placement.copies.overrides.begin(), placement.copies.overrides.end(),
                     [](const auto& entry) { return entry.second >= 1 && entry.second <= kMaxCopies; });
}

}  // namespace

std::uint32_t CopyCounts::of(const BucketId& bucket) const {
  if (overrides.empty()) return kDefaultCopies;
  auto found = overrides.find(bucket);
  if (found == overrides.end()) found = overrides.find({bucket.type, ""});
  return found == overrides.end() ? kDefaultCopies : found->second;
}

std::uint32_t CopyCounts::most() const {
  std::uint32_t most = kDefaultCopies;
  for (const auto& [bucket, copies] : overrides) most = std::max(most, copies);
  return most;
}

bool Placement::owns(Seat seat, const BucketId& bucket, Arc arc) const { return rank(seat, arc) < copies.of(bucket); }

std::uint32_t Placement::rank(Seat seat, Arc arc) const {
  const std::span<const Seat> all = layout.owners(arc);
  const auto found = std::find(all.begin(), all.end(), seat);
  return static_cast<std::uint32_t>(found == all.end() ? kMaxCopies : found - all.begin());
}

const Member* ClusterConfig::member(NodeId id) const {
  return find_member(members, [id](const Member& candidate) { return candidate.id == id; });
}

const Member* ClusterConfig::member(Seat seat) const {
  return find_member(members, [seat](const Member& candidate) { return candidate.seat == seat; });
}

const Member* ClusterConfig::member_named(std::string_view member_name) const {
  return find_member(members, [member_name](const Member& candidate) { return candidate.name == member_name; });
}

const BucketType* ClusterConfig::active_type(const std::string& type_name) const {
  const auto type = types.find(type_name);
  return type == types.end() || type->second.deleted ? nullptr : &type->second;
}

Arc ClusterConfig::arc_of(const ObjectKey& key) const {
  const auto type = types.find(key.bucket.type);
  return kindred::arc_of(key, type == types.end() ? 0 : type->second.placement_prefix);
}

bool ClusterConfig::holds(Seat seat, const BucketId& bucket, Arc arc) const {
  return placement.owns(seat, bucket, arc) || (other && other->owns(seat, bucket, arc));
}

std::set<std::uint32_t> ClusterConfig::copy_counts() const {
  std::set<std::uint32_t> counts{kDefaultCopies};
  for (const auto& [scope, copies] : placement.copies.overrides) {
    if (scope.type == kDefaultType || active_type(scope.type) != nullptr) counts.insert(copies);
  }
  return counts;
}

std::set<std::uint32_t> ClusterConfig::counts_gained(Seat seat, Arc arc) const {
  std::set<std::uint32_t> counts;
  if (phase != MovePhase::filling) return counts;
  const std::uint32_t rank_before = placement.rank(seat, arc);
  const std::uint32_t rank_after = other->rank(seat, arc);
  if (rank_after == kMaxCopies) return counts;
  placement.copies.for_each_change(other->copies, [&](std::uint32_t before, std::uint32_t after) {
    if (rank_before >= before && rank_after < after) counts.insert(before);
  });
  return counts;
}

std::uint32_t ClusterConfig::sources_of_gain(Seat seat, Arc arc) const {
  const std::set<std::uint32_t> counts = counts_gained(seat, arc);
  return counts.empty() ? 0 : *counts.rbegin();
}

bool ClusterConfig::well_formed() const {
  const bool two_placements = phase == MovePhase::filling || phase == MovePhase::switching;
  return version > 0 && phase <= MovePhase::releasing && other.has_value() == two_placements && is_valid(placement) &&
         (!other || is_valid(*other)) &&
         std::all_of(members.begin(), members.end(), [](const Member& m) { return m.shards > 0; });
}

}  // namespace kindred
