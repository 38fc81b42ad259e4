#include "crdt/object.h"

#include <algorithm>
#include <tuple>
#include <utility>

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

bool has_replaced(const Object& object, const Sibling& sibling) {
  return object.clock.covers(sibling.dot) && !object.holds(sibling.dot);
}

// The fallbacks of both sides, and the values of each that the other replaces while it brings a lost sibling.
std::vector<Sibling> fallbacks_of(const Object& a, const Object& b) {
  std::vector<Sibling> all;
  for (const auto& [ours, theirs] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    all.insert(all.end(), ours->fallbacks.begin(), ours->fallbacks.end());
    if (!theirs->brings_loss_to(*ours)) continue;
    for (const Sibling& sibling : ours->siblings) {
      if (sibling.kind == Sibling::Kind::value && has_replaced(*theirs, sibling)) all.push_back(sibling);
    }
  }
  std::erase_if(all, [&](const Sibling& s) { return a.erased.seen.covers(s.dot) || b.erased.seen.covers(s.dot); });
  std::ranges::sort(all, by_dot);
  const auto same_dot = [](const Sibling& one, const Sibling& other) { return one.dot == other.dot; };
  all.erase(std::unique(all.begin(), all.end(), same_dot), all.end());
  return all;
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
  std::vector<Sibling> kept = fallbacks_of(*this, other);
  bool changed = std::erase_if(siblings, [&](const Sibling& s) { return has_replaced(other, s); }) > 0;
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
  if (!has_lost_sibling()) kept.clear();
  changed |= kept != fallbacks;
  fallbacks = std::move(kept);
  return changed;
}

bool Object::supersedes(const Object& older) const {
  const auto replaced_there = [&](const Sibling& s) { return has_replaced(older, s); };
  const auto heals_older = [&](const Sibling& s) { return heals(s, older); };
  return (clock != older.clock || std::ranges::any_of(siblings, heals_older)) && clock.covers(older.clock) &&
         erased.covers(older.erased) && std::ranges::none_of(siblings, replaced_there) && !has_lost_sibling();
}

void Object::put(const VectorClock& context, std::vector<Sibling> written) {
  std::erase_if(siblings, [&](const Sibling& sibling) { return context.covers(sibling.dot); });
  clock.join(context);
  for (Sibling& sibling : written) {
    clock.add(sibling.dot);
    siblings.push_back(std::move(sibling));
  }
  std::sort(siblings.begin(), siblings.end(), by_dot);
  if (!has_lost_sibling()) fallbacks.clear();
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
