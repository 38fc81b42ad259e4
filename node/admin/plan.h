#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kindred {

struct MembershipChange {
  enum class Kind : std::uint8_t { join, leave, replace, remove };

  Kind kind = Kind::leave;
  std::string name;
  std::string successor;         // For `replace`: a node that has asked to join.
  bool staged_while_up = false;  // For `replace`: the operator expects the old node to hand over its data.
};

struct PlannedMember {
  std::string name;
  std::string zone;
  std::uint64_t arcs_before = 0;  // Owned at the default n_val.
  std::uint64_t arcs_after = 0;
};

// What committing the staged changes would do.
struct MembershipPlan {
  std::vector<MembershipChange> changes;
  std::vector<PlannedMember> members;
  std::uint64_t copies_to_move = 0;  // Copies of arcs, at the default n_val.
  std::uint64_t copies_total = 0;
  std::vector<std::string> warnings;
  std::optional<std::string> refusal;  // Why a commit would be refused.
};

}  // namespace kindred
