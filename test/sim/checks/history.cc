#include "test/sim/checks/history.h"

#include <fmt/core.h>

#include <algorithm>

#include "test/sim/world/failure.h"

namespace kindred::sim {
namespace {

History::WriteId id_of(const Sibling& sibling) { return std::stoul(sibling.content.value); }

// Of the siblings that have content.
std::set<History::WriteId> ids_in(const Object& object) {
  std::set<History::WriteId> ids;
  for (const Sibling& sibling : object.siblings) {
    if (!sibling.is_deleted()) ids.insert(id_of(sibling));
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

void History::acknowledge(WriteId id, std::uint32_t owners) {
  end(id);
  writes_[id].acknowledged = true;
  writes_[id].owners = owners;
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
  return write.owners > unheard && *write.ended < began;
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
  const std::set<WriteId> values = ids_in(object);
  const std::size_t tombstones = std::ranges::count_if(object.siblings, &Sibling::is_deleted);
  if (values.size() + tombstones != object.siblings.size() || tombstones > possible_tombstones(key, object).size()) {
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
    if (precedes_read(writes_[id], began, unheard)) check_honours(object, id, whole, "a later read");
  }
}

void History::check_final(const ObjectKey& key, const Object& object, bool whole) const {
  check_genuine(key, object);
  for (const WriteId id : writes_to(key)) {
    if (writes_[id].acknowledged) check_honours(object, id, whole, "the healed cluster");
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
  if (ids_in(object).contains(id)) return true;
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

void History::check_honours(const Object& object, WriteId id, bool whole, std::string_view where) const {
  const Write& write = writes_[id];
  const std::set<WriteId> present = ids_in(object);
  const auto fail = [&](const std::string& what) {
    throw Failure(fmt::format("{}: {} shows {} for {}", what, where, describe(object), kindred::describe(write.key)));
  };
  for (const WriteId held : present) {
    if (write.replaces.contains(held)) {
      fail(fmt::format("write {} is back, though write {} ({}) replaced it", held, id, describe(write.kind)));
    }
  }
  // A tombstone has done its work if what it replaced is gone. A live winner may hide any write.
  if (write.kind == Kind::tombstone || (!whole && !present.empty())) return;
  const bool kept = std::ranges::any_of(writes_to(write.key), [&](WriteId heir) {
    return (heir == id || may_replace(heir, id)) && accounted_for(heir, object);
  });
  if (!kept) fail(fmt::format("acknowledged write {} is lost", id));
}

std::string History::describe(const Object& object) {
  std::string text;
  for (const Sibling& sibling : object.siblings) {
    text +=
        fmt::format("{}{}", text.empty() ? "" : " ", sibling.is_deleted() ? "deleted" : std::to_string(id_of(sibling)));
  }
  return "[" + text + "]";
}

std::string History::describe(Kind kind) {
  return kind == Kind::value ? "a value" : kind == Kind::tombstone ? "a delete" : "a value that expires";
}

}  // namespace kindred::sim
