#include "ring/planner.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <map>
#include <random>
#include <set>

namespace kindred {
namespace {

std::map<Seat, std::size_t> loads(const Layout& layout, std::size_t copies) {
  std::map<Seat, std::size_t> load;
  for (Arc arc = 0; arc < kArcCount; ++arc) {
    for (const Seat seat : layout.owners(arc, copies)) ++load[seat];
  }
  return load;
}

// Members that come and go, and the layouts before and after the latest change.
struct Cluster {
  std::vector<SeatInZone> members;
  std::uint16_t next_seat = 0;
  Layout before;
  Layout layout;

  void join(std::size_t count, const std::string& zone = "") {
    while (count-- > 0) members.push_back({Seat{next_seat++}, zone});
  }

  void leave(std::size_t count, const std::string& zone, std::mt19937& random) {
    while (count > 0) {
      const auto member = members.begin() + static_cast<std::ptrdiff_t>(random() % members.size());
      if (member->zone != zone) continue;
      members.erase(member);
      --count;
    }
  }

  void plan() {
    before = layout;
    layout = plan_layout(before, members);
    REQUIRE(layout.well_formed());
    REQUIRE(layout.seats.size() == members.size());
  }

  [[nodiscard]] double even_share(std::size_t copies) const {
    return static_cast<double>(kArcCount * std::min(copies, members.size())) / static_cast<double>(members.size());
  }

  void check_balance(std::size_t copies) const {
    const double share = even_share(copies);
    std::map<Seat, std::size_t> load = loads(layout, copies);
    double worst = 0;
    for (const Seat seat : layout.seats) worst = std::max(worst, std::abs(static_cast<double>(load[seat]) - share));
    CHECK(worst <= std::max(1.0, share / 10));
  }

  // No even layout moves fewer copies than members lack of their share, or than they have to give up.
  void check_movement(std::size_t copies) const {
    const double share = even_share(copies);
    std::map<Seat, std::size_t> had = loads(before, copies);
    double lacking = 0;
    double kept = 0;
    for (const Seat seat : layout.seats) {
      lacking += std::max(0.0, std::floor(share) - static_cast<double>(had[seat]));
      kept += std::min(std::ceil(share), static_cast<double>(had[seat]));
    }
    const double minimum = std::max(lacking, share * static_cast<double>(members.size()) - kept);
    CHECK(static_cast<double>(copies_to_move(before, layout, copies)) <= 1.25 * minimum + 1e-6);
  }

  void check_zones() const {
    std::map<Seat, std::string> zone_of;
    std::set<std::string> zones;
    for (const SeatInZone& member : members) zones.insert(zone_of[member.seat] = member.zone);
    std::size_t crowded_arcs = 0;
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      std::set<std::string_view> used;
      for (const Seat seat : layout.owners(arc, zones.size()))
        crowded_arcs += used.insert(zone_of[seat]).second ? 0 : 1;
    }
    CHECK(crowded_arcs == 0);
  }

  void plan_and_check() {
    CAPTURE(layout.seats.size(), members.size());
    plan();
    check_zones();
    check_balance(1);
    for (const std::size_t copies : {3, 5}) {
      CAPTURE(copies);
      check_balance(copies);
      check_movement(copies);
    }
  }
};

Cluster founded(std::size_t count) {
  Cluster cluster;
  cluster.join(count);
  cluster.plan();
  return cluster;
}

}  // namespace

TEST_CASE("a cluster grows from one node to seven and back, staying even and moving little") {
  std::mt19937 random(1);
  Cluster cluster;
  for (int step = 0; step < 13; ++step) {
    step < 7 ? cluster.join(1) : cluster.leave(1, "", random);
    cluster.plan_and_check();
    cluster.check_balance(2);
    cluster.check_balance(4);
  }
}

TEST_CASE("random joins and leaves, with no zones or equal ones, stay even and move little") {
  const std::size_t zone_count = GENERATE(1, 2, 3, 4, 5, 6);
  const std::size_t largest = GENERATE(18, 200) / zone_count;
  CAPTURE(zone_count);
  std::mt19937 random(zone_count * largest);
  Cluster cluster;
  std::size_t size = 0;
  for (int step = 0; step < 4; ++step) {
    const std::size_t leaving = size == 0 ? 0 : random() % std::min<std::size_t>(size, 4);
    const std::size_t joining = size == 0 ? largest : random() % (largest - size + leaving + 1);
    size += joining - leaving;
    for (std::size_t zone = 0; zone < zone_count; ++zone) {
      const std::string name = zone_count == 1 ? "" : "zone" + std::to_string(zone);
      cluster.leave(leaving, name, random);
      cluster.join(joining, name);
    }
    cluster.plan_and_check();
  }
}

TEST_CASE("unequal zones that come and go still hold one copy each, evenly within each zone") {
  std::mt19937 random(GENERATE(1, 2, 3));
  Cluster cluster;
  for (int step = 0; step < 12; ++step) {
    if (cluster.members.size() > 3 && random() % 3 == 0) {
      cluster.leave(1, std::string(cluster.members[random() % cluster.members.size()].zone), random);
    } else {
      const std::string zone = "zone" + std::to_string(random() % 6);
      cluster.join(1 + random() % 3, zone);
    }
    cluster.plan();
    cluster.check_zones();
    std::map<Seat, std::size_t> load = loads(cluster.layout, 3);
    for (const SeatInZone& a : cluster.members) {
      for (const SeatInZone& b : cluster.members) {
        if (a.zone == b.zone) CHECK(load[a.seat] * 10 <= load[b.seat] * 12);
      }
    }
  }
}

TEST_CASE("one member with a zone among members with none takes only its share") {
  Cluster cluster = founded(9);
  cluster.join(1, "rack1");
  cluster.plan();
  cluster.check_balance(3);
}

TEST_CASE("a plan depends on neither the order of the seats nor being made twice") {
  Cluster cluster = founded(7);
  std::reverse(cluster.members.begin(), cluster.members.end());
  CHECK(plan_layout({}, cluster.members) == cluster.layout);
  CHECK(plan_layout(cluster.layout, cluster.members) == cluster.layout);
}

TEST_CASE("a node's co-owners and stand-ins are spread over all the others") {
  Cluster cluster = founded(6);
  cluster.join(4);
  cluster.plan();
  for (const Seat seat : cluster.layout.seats) {
    std::map<Seat, std::size_t> shared;
    std::map<Seat, std::size_t> stands_in;
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      const std::span<const Seat> owners = cluster.layout.owners(arc, 3);
      if (std::count(owners.begin(), owners.end(), seat) == 0) continue;
      for (const Seat other : owners) ++shared[other];
      ++stands_in[cluster.layout.preference_list(arc)[3]];
    }
    const std::size_t even = shared[seat] / 9;
    for (const Seat other : cluster.layout.seats) {
      if (other == seat) continue;
      CHECK((shared[other] > even && shared[other] < 4 * even));
      CHECK((stands_in[other] > even / 3 && stands_in[other] < 2 * even));
    }
  }
}

TEST_CASE("a preference list is the owners and then every other seat once") {
  const Layout layout = founded(9).layout;
  std::set<Seat> first_after_owners;
  for (Arc arc = 0; arc < 100; ++arc) {
    const std::vector<Seat> list = layout.preference_list(arc);
    CHECK(std::is_permutation(list.begin(), list.end(), layout.seats.begin(), layout.seats.end()));
    CHECK(std::equal(list.begin(), list.begin() + kMaxCopies, layout.owners(arc).begin()));
    first_after_owners.insert(list[kMaxCopies]);
  }
  CHECK(first_after_owners.size() == 9);
}

TEST_CASE("a replacement takes exactly the old seat's places") {
  const Layout before = founded(6).layout;
  const Layout after = with_seat_replaced(before, Seat{2}, Seat{40});
  CHECK(after.well_formed());
  CHECK(arcs_owned(after, Seat{40}, 3) == 512);
  CHECK(copies_to_move(before, after, 3) == 512);
}

TEST_CASE("a layout with a repeated owner, a stranger or a short table is not well formed") {
  Layout layout = founded(3).layout;
  SECTION("repeated") { layout.table[0] = layout.table[1]; }
  SECTION("stranger") { layout.table.back() = Seat{9}; }
  SECTION("short") { layout.table.pop_back(); }
  CHECK_FALSE(layout.well_formed());
}

}  // namespace kindred
