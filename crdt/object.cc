#include "crdt/object.h"

#include <algorithm>
#include <tuple>

namespace kindred {
namespace {

bool by_dot(const Sibling& a, const Sibling& b) { return a.dot < b.dot; }

// Null if there is no sibling with that dot.
auto* find_dot(auto& siblings, Dot dot) {
  const auto found = std::ranges::lower_bound(siblings, dot, {}, &Sibling::dot);
  return found != siblings.end() && found->dot == dot ? &*found : nullptr;
}

// Whether `sibling` has the content that `object` has lost.
bool heals(const Sibling& sibling, const Object& object) {
  const Sibling* held = find_dot(object.siblings, sibling.dot);
  return held != nullptr && held->is_lost() && !sibling.is_lost();
}

bool heals_any(const Object& healer, const Object& object) {
  return std::ranges::any_of(healer.siblings, [&](const Sibling& s) { return heals(s, object); });
}

}  // namespace

void Sibling::lose_content() {
  if (is_deleted()) return;
  kind = Kind::lost;
  content = {.indexes = std::move(content.indexes)};
  lineage.clear();
}

void Erasure::join(const Erasure& other) {
  seen.join(other.seen);
  deletes.join(other.deletes);
}

bool Erasure::covers(const Erasure& other) const { return seen.covers(other.seen) && deletes.covers(other.deletes); }

bool Object::merge(Object other) {
  const auto replaced_there = [&](const Sibling& s) { return other.clock.covers(s.dot) && !other.holds(s.dot); };
  bool changed = std::erase_if(siblings, replaced_there) > 0;
  for (Sibling& sibling : other.siblings) {
    if (!heals(sibling, *this)) continue;
    *find_dot(siblings, sibling.dot) = sibling;
    changed = true;
  }
  for (Sibling& sibling : other.siblings) {
    if (!clock.covers(sibling.dot)) siblings.push_back(std::move(sibling));
  }
  std::sort(siblings.begin(), siblings.end(), by_dot);
  changed |= !clock.covers(other.clock) || !erased.covers(other.erased);
  clock.join(other.clock);
  erased.join(other.erased);
  return changed;
}

bool Object::supersedes(const Object& older) const {
  const auto replaced_there = [&](const Sibling& s) { return older.clock.covers(s.dot) && !older.holds(s.dot); };
  return (clock != older.clock || heals_any(*this, older)) && clock.covers(older.clock) &&
         erased.covers(older.erased) && std::ranges::none_of(siblings, replaced_there) && !heals_any(older, *this);
}

void Object::put(const VectorClock& context, std::vector<Sibling> written) {
  std::erase_if(siblings, [&](const Sibling& sibling) { return context.covers(sibling.dot); });
  clock.join(context);
  for (Sibling& sibling : written) {
    clock.add(sibling.dot);
    siblings.push_back(std::move(sibling));
  }
  std::sort(siblings.begin(), siblings.end(), by_dot);
}

bool Object::holds(Dot dot) const { return find_dot(siblings, dot) != nullptr; }

bool Object::has_live_sibling(WallTime now) const {
  return std::any_of(siblings.begin(), siblings.end(), [&](const Sibling& s) { return !s.is_tombstone(now); });
}

bool Object::has_lost_sibling() const { return std::ranges::any_of(siblings, &Sibling::is_lost); }

bool Object::has_live_lost_sibling(WallTime now) const {
  return std::ranges::any_of(siblings, [&](const Sibling& s) { return s.is_lost() && !s.is_tombstone(now); });
}

bool Object::brings_loss_to(const Object& other) const {
  return std::ranges::any_of(siblings, [&](const Sibling& s) { return s.is_lost() && !other.clock.covers(s.dot); });
}

const Sibling& Object::winner(WallTime now) const {
  return *std::ranges::max_element(
      siblings, {}, [now](const Sibling& s) { return std::tuple(!s.is_tombstone(now), s.written, s.dot); });
}

const Sibling& Object::last_written() const {
  return *std::max_element(siblings.begin(), siblings.end(), [](const Sibling& a, const Sibling& b) {
    return std::tie(a.written, a.dot) < std::tie(b.written, b.dot);
  });
}

std::size_t Object::size() const {
  std::size_t bytes = 0;
  for (const Sibling& sibling : siblings) bytes += sibling.content.size();
  return bytes;
}

bool Object::well_formed() const {
  const auto out_of_order = [](const Sibling& a, const Sibling& b) { return !by_dot(a, b); };
  const auto seen = [&](const Sibling& s) { return s.dot.counter > 0 && clock.covers(s.dot); };
  return std::adjacent_find(siblings.begin(), siblings.end(), out_of_order) == siblings.end() &&
         std::all_of(siblings.begin(), siblings.end(), seen);
}

}  // namespace kindred
