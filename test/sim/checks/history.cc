#include "test/sim/checks/history.h"

#include <fmt/core.h>

#include <algorithm>

#include "test/sim/checks/damage_ledger.h"
#include "test/sim/world/failure.h"

namespace kindred::sim {
namespace {

History::WriteId id_of(const Sibling& sibling) { return std::stoul(sibling.content.value); }

// Of the siblings that have content.
std::set<History::WriteId> ids_in(const Object& object) {
  std::set<History::WriteId> ids;
  for (const Sibling& sibling : object.siblings) {
    if (sibling.kind == Sibling::Kind::value) ids.insert(id_of(sibling));
  }
  return ids;
}

}  // namespace

Content History::content_for(WriteId id, std::size_t least_bytes) {
  return {.value = fmt::format("{:x<{}}", fmt::format("{} ", id), least_bytes)};
}

History::WriteId History::begin(const ObjectKey& key, Kind kind, const Object& shown, Duration lifetime) {
  Write write{.key = key,
              .kind = kind,
              .context = shown.clock,
              .replaces = ids_in(shown),
              .began = scheduler_.now(),
              .lifetime = lifetime};
  std::set<WriteId> seen = possible_tombstones(key, shown);
  // What a delete with no context replaced is known only to the nodes that it reached.
  std::erase_if(seen, [this](WriteId id) { return writes_[id].context.latest.empty(); });
  seen.merge(ids_in(shown));
  for (const WriteId id : seen) write.replaces.insert(writes_.at(id).replaces.begin(), writes_.at(id).replaces.end());
  writes_.push_back(std::move(write));
  return writes_to_[key].emplace_back(writes_.size() - 1);
}

void History::acknowledge(WriteId id, std::uint32_t owners, std::uint32_t nodes) {
  end(id);
  writes_[id].acknowledged = true;
  writes_[id].owners = owners;
  writes_[id].nodes = nodes;
}

void History::note_rest(std::uint32_t owners) {
  for (Write& write : writes_) {
    if (write.acknowledged) write.owners = write.nodes = owners;
  }
}

void History::withdraw(Duration first, Duration end) {
  for (Write& write : writes_) write.acknowledged &= write.began > end || write.ended < first;
}

void History::endanger(Write& write, std::uint32_t owners) {
  write.endangered = true;
  write.acknowledged &= write.owners >= owners;
}

void History::allow_for_damage(const ObjectKey& key, const DamageLedger& ledger, std::uint32_t owners) {
  for (const WriteId id : writes_to(key)) {
    Write& write = writes_[id];
    const DamageLedger::Extent extent = ledger.extent(key.name, write.began);
    if (!extent.noticeable) write.owners = 0;  // One owner may answer without it.
    if (write.acknowledged && extent.machines >= write.nodes) endanger(write, owners);
  }
}

void History::allow_for_quarantine(const ObjectKey& key, const Object& copy, std::uint32_t owners) {
  std::set<WriteId> held = ids_in(copy);
  held.merge(possible_tombstones(key, copy));
  for (const WriteId id : held) endanger(writes_.at(id), owners);
}

void History::accept_loss(const ObjectKey& key, bool has_lost_value) {
  if (has_lost_value) had_lost_value_.insert(key);
  for (const WriteId id : writes_to(key)) {
    Write& write = writes_[id];
    write.given_up |= write.endangered || (has_lost_value && !write.acknowledged && write.kind != Kind::tombstone);
    // The values that an owner dropped for a lost sibling are then served again. A clock does not say which sibling
    // replaced which value, so that can bring back one that a sound sibling replaced, but never one that was deleted.
    write.may_be_undone |= has_lost_value && write.kind != Kind::tombstone;
  }
}

void History::allow_for_partial_read(const ObjectKey& key) {
  for (const WriteId id : writes_to(key)) writes_[id].may_be_undone |= writes_[id].endangered;
}

void History::replace_acknowledged(WriteId id, std::uint32_t unheard) {
  Write& write = writes_.at(id);
  for (const WriteId other : writes_to(write.key)) {
    if (precedes_read(writes_[other], write.began, unheard)) write.replaces.insert(other);
  }
}

const std::vector<History::WriteId>& History::writes_to(const ObjectKey& key) const {
  static const std::vector<WriteId> none;
  return writes_to_.contains(key) ? writes_to_.at(key) : none;
}

bool History::precedes_read(const Write& write, Duration began, std::uint32_t unheard) {
  return write.acknowledged && write.owners > unheard && *write.ended < began;
}

std::set<History::WriteId> History::possible_tombstones(const ObjectKey& key, const Object& object) const {
  std::set<WriteId> ids;
  for (const Sibling& sibling : object.siblings) {
    if (!sibling.is_deleted()) continue;
    for (const WriteId id : writes_to(key)) {
      const Kind kind = sibling.expires ? Kind::expiring : Kind::tombstone;
      if (writes_[id].kind == kind && object.clock.covers(writes_[id].context)) ids.insert(id);
    }
  }
  return ids;
}

void History::check_genuine(const ObjectKey& key, const Object& object) const {
  if (object.has_lost_sibling()) {
    throw Failure(fmt::format("a loss was not reported: {} holds {}", kindred::describe(key), describe(object)));
  }
  const std::set<WriteId> values = ids_in(object);
  const std::size_t tombstones = std::ranges::count_if(object.siblings, &Sibling::is_deleted);
  const bool too_many_tombstones =
      !had_lost_value_.contains(key) && tombstones > possible_tombstones(key, object).size();
  if (values.size() + tombstones != object.siblings.size() || too_many_tombstones) {
    throw Failure(
        fmt::format("a write was applied twice, or never made: {} holds {}", kindred::describe(key), describe(object)));
  }
  for (const WriteId id : values) {
    if (writes_.at(id).key != key || writes_[id].kind == Kind::tombstone) {
      throw Failure(fmt::format("{} holds {}, which nobody wrote", kindred::describe(key), describe(object)));
    }
  }
}

void History::check_read(const ObjectKey& key, const Object& object, Duration began, std::uint32_t unheard,
                         bool whole) const {
  for (const WriteId id : writes_to(key)) {
    if (!precedes_read(writes_[id], began, unheard)) continue;
    check_undoes_nothing(object, id, "a later read");
    if (reads_are_complete_ || object.siblings.empty()) check_keeps(object, id, whole, "a later read");
  }
}

void History::check_as_of(const ObjectKey& key, const Object& object, Duration time) const {
  constexpr Duration kClockError = std::chrono::milliseconds(20);  // Of the members' reading of each other's clocks.
  const std::string where = fmt::format("the state at {} ms", time / std::chrono::milliseconds(1));
  for (const WriteId id : writes_to(key)) {
    const Write& write = writes_[id];
    if (write.began > time + kClockError && ids_in(object).contains(id)) {
      throw Failure(fmt::format("write {} had not begun, and {} shows it", id, where));
    }
    if (!write.acknowledged || write.nodes < 2 || *write.ended > time - kClockError) continue;
    check_undoes_nothing(object, id, where);
    check_keeps(object, id, true, where);
  }
}

void History::check_final(const ObjectKey& key, const Object& object, bool whole) const {
  check_genuine(key, object);
  for (const WriteId id : writes_to(key)) {
    if (!writes_[id].acknowledged) continue;
    check_undoes_nothing(object, id, "the healed cluster");
    check_keeps(object, id, whole, "the healed cluster");
  }
}

bool History::may_replace(WriteId heir, WriteId id) const {
  const Write& later = writes_[heir];
  if (later.replaces.contains(id)) return true;
  const Duration began = writes_[id].began;
  if (later.context.latest.empty() && (later.kind == Kind::tombstone || siblings_ == Siblings::hidden)) {
    return !later.ended || *later.ended >= began;
  }
  return siblings_ == Siblings::hidden && later.began >= began;
}

bool History::accounted_for(WriteId id, const Object& object) const {
  const Write& write = writes_[id];
  if (write.given_up || ids_in(object).contains(id)) return true;
  const Duration age = scheduler_.now() - write.began;
  if (write.kind == Kind::expiring) return !lifetimes_hold_ || age >= write.lifetime;
  if (write.kind != Kind::tombstone) return false;
  if (age >= grace_ || possible_tombstones(write.key, object).contains(id)) return true;
  // A tombstone has no name, so a write that replaced it does not list it.
  return std::ranges::any_of(writes_to(write.key), [&](WriteId other) {
    const Write& later = writes_[other];
    if (other == id || (later.ended && *later.ended < write.began)) return false;
    if (later.context.latest.empty()) return true;
    // What a delete with a context replaced is listed by the write that saw its tombstone.
    return write.context.latest.empty() && later.began >= write.began;
  });
}

// An accepted loss writes an older value anew, and a context from before that does not cover it.
bool History::was_revived_unseen(Object object, WriteId held, const Write& write) const {
  std::erase_if(object.siblings, [&write](const Sibling& sibling) { return write.context.covers(sibling.dot); });
  return ids_in(object).contains(held) && std::ranges::any_of(write.replaces, [&](WriteId seen) {
           return writes_[seen].may_be_undone && writes_[seen].replaces.contains(held);
         });
}

void History::check_undoes_nothing(const Object& object, WriteId id, std::string_view where) const {
  const Write& write = writes_[id];
  for (const WriteId held : ids_in(object)) {
    if (write.may_be_undone || !write.replaces.contains(held) || was_revived_unseen(object, held, write)) continue;
    throw Failure(fmt::format("write {} is back, though write {} ({}) replaced it: {} shows {} for {}", held, id,
                              describe(write.kind), where, describe(object), kindred::describe(write.key)));
  }
}

void History::check_keeps(const Object& object, WriteId id, bool whole, std::string_view where) const {
  const Write& write = writes_[id];
  // A tombstone has done its work if what it replaced is gone. A live winner may hide any write.
  if (write.kind == Kind::tombstone || (!whole && !ids_in(object).empty())) return;
  const bool kept = std::ranges::any_of(writes_to(write.key), [&](WriteId heir) {
    return (heir == id || may_replace(heir, id)) && accounted_for(heir, object);
  });
  if (kept) return;
  throw Failure(fmt::format("acknowledged write {} is lost: {} shows {} for {}", id, where, describe(object),
                            kindred::describe(write.key)));
}

std::string History::describe(const Object& object) {
  std::string text;
  for (const Sibling& sibling : object.siblings) {
    if (!text.empty()) text += " ";
    text += sibling.is_deleted() ? "deleted" : sibling.is_lost() ? "lost" : std::to_string(id_of(sibling));
  }
  return "[" + text + "]";
}

std::string History::describe(Kind kind) {
  return kind == Kind::value ? "a value" : kind == Kind::tombstone ? "a delete" : "a value that expires";
}

}  // namespace kindred::sim
