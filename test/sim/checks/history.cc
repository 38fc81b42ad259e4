#include "test/sim/checks/history.h"

#include <fmt/core.h>

#include <algorithm>

#include "test/sim/world/failure.h"

namespace kindred::sim {
namespace {

History::WriteId id_of(const Sibling& sibling) { return std::stoul(sibling.content.value); }

std::set<History::WriteId> ids_in(const Object& object) {
  std::set<History::WriteId> ids;
  for (const Sibling& sibling : object.siblings) ids.insert(id_of(sibling));
  return ids;
}

}  // namespace

Content History::content_for(WriteId id, std::size_t least_bytes) {
  return {.value = fmt::format("{:x<{}}", fmt::format("{} ", id), least_bytes)};
}

History::WriteId History::begin(const ObjectKey& key, Kind kind, const Object& shown) {
  Write write{.key = key, .kind = kind, .replaces = ids_in(shown), .began = scheduler_.now()};
  for (const WriteId seen : ids_in(shown)) {
    write.replaces.insert(writes_.at(seen).replaces.begin(), writes_.at(seen).replaces.end());
  }
  writes_.push_back(std::move(write));
  return writes_to_[key].emplace_back(writes_.size() - 1);
}

void History::acknowledge(WriteId id, std::uint32_t owners) {
  writes_.at(id).acknowledged = scheduler_.now();
  writes_.at(id).owners = owners;
}

void History::check_genuine(const ObjectKey& key, const Object& object) const {
  if (ids_in(object).size() != object.siblings.size()) {
    throw Failure(fmt::format("a write was applied twice: {} holds {}", kindred::describe(key), describe(object)));
  }
  for (const Sibling& sibling : object.siblings) {
    const Write& write = writes_.at(id_of(sibling));
    if (write.key != key || (write.kind == Kind::tombstone) != sibling.deleted) {
      throw Failure(fmt::format("{} holds {}, which nobody wrote", kindred::describe(key), describe(object)));
    }
  }
}

void History::check_read(const ObjectKey& key, const Object& object, Duration began, std::uint32_t unheard) const {
  if (!writes_to_.contains(key)) return;
  for (const WriteId id : writes_to_.at(key)) {
    if (writes_[id].owners > unheard && *writes_[id].acknowledged < began) check_honours(object, id, "a later read");
  }
}

void History::check_final(const ObjectKey& key, const Object& object) const {
  check_genuine(key, object);
  if (!writes_to_.contains(key)) return;
  for (const WriteId id : writes_to_.at(key)) {
    if (writes_[id].acknowledged) check_honours(object, id, "the healed cluster");
  }
}

bool History::accounted_for(WriteId id, const std::set<WriteId>& present) const {
  const Write& write = writes_[id];
  if (present.contains(id) || write.kind == Kind::expiring) return true;
  if (write.kind != Kind::tombstone) return false;
  const auto may_replace_unseen = [&](WriteId other) {
    const Write& blind = writes_[other];
    return other != id && blind.replaces.empty() && !(blind.acknowledged && *blind.acknowledged < write.began);
  };
  return scheduler_.now() >= write.began + grace_ || std::ranges::any_of(writes_to_.at(write.key), may_replace_unseen);
}

void History::check_honours(const Object& object, WriteId id, std::string_view where) const {
  const Write& write = writes_[id];
  const std::set<WriteId> present = ids_in(object);
  const auto fail = [&](const std::string& what) {
    throw Failure(fmt::format("{}: {} shows {} for {}", what, where, describe(object), kindred::describe(write.key)));
  };
  for (const WriteId held : present) {
    if (write.replaces.contains(held) && writes_[held].kind != Kind::tombstone) {
      fail(fmt::format("write {} is back, though write {} ({}) replaced it", held, id, describe(write.kind)));
    }
  }
  // A tombstone has done its work if what it replaced is gone.
  if (write.kind == Kind::tombstone) return;
  const bool kept = std::ranges::any_of(writes_to_.at(write.key), [&](WriteId heir) {
    return (heir == id || writes_[heir].replaces.contains(id)) && accounted_for(heir, present);
  });
  if (!kept) fail(fmt::format("acknowledged write {} is lost", id));
}

std::string History::describe(const Object& object) {
  std::string text;
  for (const Sibling& sibling : object.siblings) {
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", id_of(sibling), sibling.deleted ? "(deleted)" : "");
  }
  return "[" + text + "]";
}

std::string History::describe(Kind kind) {
  return kind == Kind::value ? "a value" : kind == Kind::tombstone ? "a delete" : "a value that expires";
}

}  // namespace kindred::sim
