#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "ring/layout.h"

// The planner's one step. Here a member is an index into the new layout's seats.
namespace kindred::balancer {

using Member = std::size_t;
inline constexpr Member kNobody = static_cast<Member>(-1);

// For each arc, its owners in order, and kNobody where there is none.
using Row = std::array<Member, kMaxCopies>;
using Rows = std::vector<Row>;

struct Membership {
  std::vector<Seat> seats;
  std::vector<std::size_t> zones;  // Each member's, below zone_count.
  std::size_t zone_count = 0;
  std::vector<bool> is_new;
  Rows before;  // The old layout, without those who leave.
};

struct Columns {
  std::size_t begin = 0;
  std::size_t end = 0;

  // If set, an arc's owners are picked only from the first `shortlist_width` in its row here.
  const Rows* shortlist = nullptr;
  std::size_t shortlist_width = 0;
};

// Chooses those columns of `rows`, given the ones before them. A bucket with `columns.end` copies then has distinct
// owners in as many zones as it can, an even load, and few copies to move.
void choose_owners(const Membership& membership, const Columns& columns, Rows& rows);

}  // namespace kindred::balancer
