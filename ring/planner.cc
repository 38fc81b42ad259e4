#include "ring/planner.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "ring/balancer.h"

namespace kindred {
namespace {

using balancer::kNobody;
using balancer::Member;
using balancer::Membership;
using balancer::Rows;

Rows vacant_rows() {
  balancer::Row row;
  row.fill(kNobody);
  return {kArcCount, row};
}

// A seat with no zone counts as a zone of its own. Were they all one zone, the first member to be given a zone would
// have to hold a copy of everything.
Membership membership_of(const Layout& from, std::span<const SeatInZone> seats) {
  std::map<Seat, std::string_view> sorted;
  for (const SeatInZone& entry : seats) sorted.emplace(entry.seat, entry.zone);

  Membership membership{.before = vacant_rows()};
  std::map<std::string_view, std::size_t> zone_numbers;
  std::vector<Member> member_at(static_cast<std::size_t>(sorted.rbegin()->first) + 1, kNobody);
  for (const auto& [seat, zone] : sorted) {
    if (zone.empty() || !zone_numbers.contains(zone)) zone_numbers[zone] = membership.zone_count++;
    member_at[static_cast<std::size_t>(seat)] = membership.seats.size();
    membership.seats.push_back(seat);
    membership.zones.push_back(zone_numbers[zone]);
    membership.is_new.push_back(!std::binary_search(from.seats.begin(), from.seats.end(), seat));
  }

  const std::size_t width = from.width();
  for (std::size_t i = 0; i < from.table.size(); ++i) {
    const auto seat = static_cast<std::size_t>(from.table[i]);
    if (seat < member_at.size()) membership.before[i / width][i % width] = member_at[seat];
  }
  return membership;
}

// Chooses who fills the columns as a group, and only then their order, which therefore costs a bucket with `end` or
// more copies nothing.
void plan_group(const Membership& membership, std::size_t begin, std::size_t end, Rows& rows) {
  balancer::choose_owners(membership, {.begin = begin, .end = end}, rows);
  for (std::size_t last = end - 1; last > begin; --last) {
    const Rows group = rows;
    balancer::choose_owners(membership, {begin, last, &group, last + 1}, rows);
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      Member* const row = rows[arc].data();
      const auto left_out = [&](Member member) { return std::find(row, row + last, member) == row + last; };
      row[last] = *std::find_if(group[arc].begin(), group[arc].end(), left_out);
    }
  }
}

}  // namespace

// Nearly all data has the default number of copies, so those owners are chosen first and with the most freedom.
Layout plan_layout(const Layout& from, std::span<const SeatInZone> seats) {
  const Membership membership = membership_of(from, seats);
  const std::size_t width = std::min(membership.seats.size(), kMaxCopies);
  Rows rows = vacant_rows();
  std::size_t planned = 0;
  // With four zones, ordering could not even out the fourth owners: each must be of the zone that its arc lacks.
  const std::size_t middle = membership.zone_count == kDefaultCopies + 1 ? kDefaultCopies + 1 : kDefaultCopies;
  for (const std::size_t copies : {kDefaultCopies, middle, kMaxCopies}) {
    const std::size_t end = std::min(copies, width);
    if (planned < end) plan_group(membership, planned, end, rows);
    planned = end;
  }

  Layout layout{.seats = membership.seats};
  layout.table.reserve(kArcCount * width);
  for (const balancer::Row& row : rows) {
    for (std::size_t column = 0; column < width; ++column) layout.table.push_back(layout.seats[row[column]]);
  }
  return layout;
}

Layout with_seat_replaced(const Layout& from, Seat old_seat, Seat newcomer) {
  Layout layout = from;
  std::replace(layout.table.begin(), layout.table.end(), old_seat, newcomer);
  std::replace(layout.seats.begin(), layout.seats.end(), old_seat, newcomer);
  std::sort(layout.seats.begin(), layout.seats.end());
  return layout;
}

std::size_t copies_to_move(const Layout& from, const Layout& to, std::size_t copies) {
  std::size_t moves = 0;
  for (Arc arc = 0; arc < kArcCount; ++arc) {
    const std::span<const Seat> holders = from.owners(arc, copies);
    for (const Seat owner : to.owners(arc, copies)) {
      if (std::find(holders.begin(), holders.end(), owner) == holders.end()) ++moves;
    }
  }
  return moves;
}

std::size_t arcs_owned(const Layout& layout, Seat seat, std::size_t copies) {
  const std::size_t width = layout.width();
  std::size_t arcs = 0;
  for (std::size_t i = 0; i < layout.table.size(); ++i) {
    if (layout.table[i] == seat && i % width < copies) ++arcs;
  }
  return arcs;
}

}  // namespace kindred
