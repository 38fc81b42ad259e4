#pragma once

#include <string_view>
#include <vector>

#include "node/admin/plan.h"
#include "test/sim/faults/stage.h"

namespace kindred::sim {

// One kind of trouble. `strike` starts it and arranges its end with Stage::later(). It gives false, having done
// nothing, if the moment does not allow it.
struct Fault {
  std::string_view name;
  bool (*strike)(Stage&);
};

// None of these loses anything that was durable.
std::vector<Fault> process_faults();
std::vector<Fault> network_faults();
std::vector<Fault> disk_faults();
std::vector<Fault> operator_actions();
std::vector<Fault> identity_faults();

// These need Stage::neighbour.
std::vector<Fault> link_faults();

// These strike only Stage::victim.
std::vector<Fault> data_losses();

// These harm files: the victim's, or any machine's if there is a Stage::ledger.
std::vector<Fault> damage_faults();

inline constexpr std::size_t kFewestMembers = 3;
inline constexpr std::size_t kMostMembers = 7;

// Stages the change and commits it a little later. Either may fail, as the faults of the moment decide.
void change_membership(Stage& stage, const MembershipChange& change);

// Whether one more member can go and leave enough.
[[nodiscard]] bool can_spare_member(Stage& stage);

}  // namespace kindred::sim
