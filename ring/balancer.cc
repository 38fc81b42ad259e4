#include "ring/balancer.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>

#include "ring/affinity.h"

namespace kindred::balancer {
namespace {

// Data is not moved merely to correct a load that is this close to even.
constexpr std::size_t kTolerancePercent = 7;

struct Place {
  Arc arc = 0;
  std::size_t column = 0;
};

// What a hand-over may cost. It is free if it does not add to the copies that must be sent.
enum class Price { free, any };

class Balancer {
 public:
  Balancer(const Membership& membership, const Columns& columns, Rows& rows)
      : members_(membership),
        columns_(columns),
        rows_(rows),
        count_(membership.seats.size()),
        zoned_(membership.zone_count > 1 && membership.zone_count < count_),
        everyone_(count_),
        load_(count_),
        places_(count_) {
    std::iota(everyone_.begin(), everyone_.end(), 0);
  }

  // From what must move anyway, through what costs nothing, to what is moved only for the sake of balance.
  void run() {
    keep_present_owners();
    fill_vacancies();
    hand_over_while([&](Member, Member to) { return members_.is_new[to]; });
    level_by_chains(Price::free);
    if (columns_.shortlist != nullptr) {
      hand_over_while([](Member, Member) { return true; });
      level_by_chains(Price::any);
    } else {
      hand_over_while([&](Member from, Member to) { return overloaded(from) || underloaded(to); });
    }
  }

 private:
  void keep_present_owners() {
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      Member* const row = rows_[arc].data();
      for (std::size_t column = 0; column < columns_.begin; ++column) ++load_[row[column]];
      for (std::size_t column = columns_.begin; column < columns_.end; ++column) row[column] = kNobody;
      for (std::size_t column = columns_.begin; column < columns_.end; ++column) {
        const Member owner = members_.before[arc][column];
        if (owner != kNobody && fits({arc, column}, owner)) give({arc, column}, owner);
      }
    }
  }

  void fill_vacancies() {
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      for (std::size_t column = columns_.begin; column < columns_.end; ++column) {
        if (rows_[arc][column] == kNobody) give({arc, column}, best_for({arc, column}));
      }
    }
  }

  // One who has the data already, then one who displaces nobody, then the least loaded.
  [[nodiscard]] Member best_for(Place place) const {
    Member best = kNobody;
    std::uint64_t best_rank = UINT64_MAX;
    for (const Member member : candidates(place.arc)) {
      const std::uint64_t cost = has_data(place.arc, member) ? 0 : displaces(place, member) ? 2 : 1;
      const std::uint64_t burden = cost * kArcCount + load_[member];
      const std::uint64_t rank = burden << 32 | affinity(place.arc, members_.seats[member]) >> 32;
      if (rank < best_rank && fits(place, member)) {
        best = member;
        best_rank = rank;
      }
    }
    return best;
  }

  // Hands places straight from the most loaded to the least, between pairs that are `worth` it.
  void hand_over_while(auto worth) {
    std::vector<char> exhausted(count_ * count_);
    const auto hand_over_one = [&] {
      const std::vector<Member> order = by_falling_load();
      for (std::size_t low = count_; low-- > 0;) {
        const Member to = order[low];
        for (const Member from : order) {
          if (load_[from] <= load_[to] + 1 || !worth(from, to)) break;
          char& known_to_fail = exhausted[from * count_ + to];
          if (known_to_fail == 0 && hand_over(from, to)) return true;
          known_to_fail = 1;
        }
      }
      return false;
    };
    while (hand_over_one()) {
    }
  }

  // The search starts anywhere, or members who join together would all be given the same arcs.
  bool hand_over(Member from, Member to) {
    const std::vector<Place>& places = places_[from];
    const std::uint64_t start = affinity(static_cast<Arc>(load_[to]), members_.seats[to]) >> 32;
    std::optional<std::size_t> chosen;
    for (std::size_t i = 0; i < places.size(); ++i) {
      const std::size_t index = (start + i) % places.size();
      if (!fits(places[index], to)) continue;
      chosen = index;
      if (!displaces(places[index], to)) break;
    }
    if (chosen) give(take(from, *chosen), to);
    return chosen.has_value();
  }

  // Evens the load where no single hand-over can: A gives a place to B, who gives another to C, and so on.
  void level_by_chains(Price price) {
    std::vector<char> stuck(count_);
    while (true) {
      Member highest = kNobody;
      Member lowest = kNobody;
      for (Member member = 0; member < count_; ++member) {
        if (stuck[member] != 0) continue;
        if (highest == kNobody || load_[member] > load_[highest]) highest = member;
        if (lowest == kNobody || load_[member] < load_[lowest]) lowest = member;
      }
      if (highest == kNobody || load_[highest] <= load_[lowest] + 1) return;
      relieve(highest, price, stuck);
    }
  }

  struct Link {
    Member to = kNobody;
    std::size_t previous = 0;  // The link whose member gives, in the search's list.
    std::size_t index = 0;     // Of the place that is given, among the giver's.
    Arc arc = 0;
  };

  // Passes one place's worth of load down the shortest chain. If there is none, all who were reached are stuck.
  void relieve(Member source, Price price, std::vector<char>& stuck) {
    std::vector<char> reached = stuck;
    reached[source] = 1;
    std::vector<Link> links{{.to = source}};
    for (std::size_t next = 0; next < links.size(); ++next) {
      const Member from = links[next].to;
      for (std::size_t index = 0; index < places_[from].size(); ++index) {
        const Place place = places_[from][index];
        const bool needs_data = price == Price::free && has_data(place.arc, from);
        for (const Member to : needs_data ? holders(place.arc) : candidates(place.arc)) {
          if (to == kNobody || reached[to] != 0 || !fits(place, to) || passes(links, next, place.arc)) continue;
          reached[to] = 1;
          links.push_back({to, next, index, place.arc});
          if (load_[to] + 1 < load_[source]) return follow(links);
        }
      }
    }
    stuck = reached;
  }

  // Two changes to one arc could each fit, yet not both.
  static bool passes(const std::vector<Link>& links, std::size_t last, Arc arc) {
    for (; last != 0; last = links[last].previous) {
      if (links[last].arc == arc) return true;
    }
    return false;
  }

  void follow(const std::vector<Link>& links) {
    for (std::size_t at = links.size() - 1; at != 0; at = links[at].previous) {
      give(take(links[links[at].previous].to, links[at].index), links[at].to);
    }
  }

  void give(Place place, Member member) {
    rows_[place.arc][place.column] = member;
    places_[member].push_back(place);
    ++load_[member];
  }

  Place take(Member member, std::size_t index) {
    std::vector<Place>& places = places_[member];
    const Place place = places[index];
    places[index] = places.back();
    places.pop_back();
    --load_[member];
    return place;
  }

  // Whether the arc's owners would be distinct, and could still span enough zones, with `member` in that place.
  [[nodiscard]] bool fits(Place place, Member member) const {
    const Member* const row = rows_[place.arc].data();
    if (among(row, columns_.end, member)) return false;
    if (columns_.shortlist != nullptr &&
        !among((*columns_.shortlist)[place.arc].data(), columns_.shortlist_width, member)) {
      return false;
    }
    return !zoned_ || spans_zones(rows_[place.arc], place.column, member, columns_.end);
  }

  // Whether `member` in that place would push an owner out of the later columns, for the sake of its zone.
  [[nodiscard]] bool displaces(Place place, Member member) const {
    if (!zoned_ || columns_.shortlist != nullptr) return false;
    Row row = rows_[place.arc];
    for (std::size_t column = columns_.end; column < kMaxCopies; ++column) {
      const Member owner = members_.before[place.arc][column];
      row[column] = owner == member || among(row.data(), columns_.end, owner) ? kNobody : owner;
    }
    return !spans_zones(row, place.column, member, kMaxCopies);
  }

  [[nodiscard]] bool spans_zones(const Row& row, std::size_t changed_column, Member member, std::size_t width) const {
    Row zones{};
    std::size_t filled = 0;
    std::size_t repeats = 0;
    for (std::size_t column = 0; column < width; ++column) {
      const Member owner = column == changed_column ? member : row[column];
      if (owner == kNobody) continue;
      const std::size_t zone = members_.zones[owner];
      if (among(zones.data(), filled, zone)) ++repeats;
      zones[filled++] = zone;
    }
    return repeats == 0 || repeats + members_.zone_count <= width;
  }

  static bool among(const std::size_t* items, std::size_t count, std::size_t wanted) {
    while (count > 0 && items[count - 1] != wanted) --count;
    return count > 0;
  }

  [[nodiscard]] std::span<const Member> candidates(Arc arc) const {
    if (columns_.shortlist == nullptr) return everyone_;
    return {(*columns_.shortlist)[arc].data(), columns_.shortlist_width};
  }

  [[nodiscard]] std::span<const Member> holders(Arc arc) const { return {members_.before[arc].data(), columns_.end}; }

  [[nodiscard]] bool has_data(Arc arc, Member member) const {
    return among(members_.before[arc].data(), columns_.end, member);
  }

  [[nodiscard]] bool overloaded(Member member) const {
    return load_[member] * count_ * 100 > kArcCount * columns_.end * (100 + kTolerancePercent);
  }

  [[nodiscard]] bool underloaded(Member member) const {
    return load_[member] * count_ * 100 < kArcCount * columns_.end * (100 - kTolerancePercent);
  }

  [[nodiscard]] std::vector<Member> by_falling_load() const {
    std::vector<Member> order = everyone_;
    const std::size_t* const load = load_.data();
    std::sort(order.begin(), order.end(),
              [load](Member a, Member b) { return load[a] != load[b] ? load[a] > load[b] : a < b; });
    return order;
  }

  const Membership& members_;
  const Columns& columns_;
  Rows& rows_;
  const std::size_t count_;
  const bool zoned_;  // Otherwise distinct owners are all that zones ask for.
  std::vector<Member> everyone_;
  std::vector<std::size_t> load_;           // Arcs owned in these columns and those before.
  std::vector<std::vector<Place>> places_;  // Held in these columns.
};

}  // namespace

void choose_owners(const Membership& membership, const Columns& columns, Rows& rows) {
  Balancer(membership, columns, rows).run();
}

}  // namespace kindred::balancer
