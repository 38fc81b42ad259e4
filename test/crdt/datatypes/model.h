#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "crdt/datatypes/operation.h"

// Works out what a value should be from the full list of operations that led to it, with no clocks and no merging.
namespace kindred::datatypes::model {

using Path = std::vector<Field>;     // From the whole value down to a field or a member.
using Past = std::set<std::size_t>;  // Positions in the list of events.

struct Event {
  Path path;
  bool removal = false;
  Past saw;  // What its replica had heard of or, for a removal with a context, what its client had.
  ActorId actor{};
  std::int64_t number = 0;  // A counter's running total for this actor, or a register's time.
  std::string text;
};

inline bool encloses(const Path& outer, const Path& inner) {
  return outer.size() <= inner.size() && std::equal(outer.begin(), outer.end(), inner.begin());
}

// The updates of exactly this path that no removal of it saw, and no later update took the place of.
inline std::vector<Event> standing(const std::vector<Event>& events, const Past& past, const Path& path) {
  std::vector<Event> found;
  for (const std::size_t id : past) {
    const Event& event = events[id];
    const auto undoes = [&](std::size_t other_id) {
      const Event& other = events[other_id];
      if (!other.saw.contains(id)) return false;
      if (other.removal) return encloses(other.path, path);
      return other.path == path && (path.back().kind != Kind::counter || other.actor == event.actor);
    };
    if (!event.removal && event.path == path && std::none_of(past.begin(), past.end(), undoes)) found.push_back(event);
  }
  return found;
}

inline Reading read(const std::vector<Event>& events, const Past& past, const Path& path) {
  Reading reading{.field = path.back()};
  const Kind kind = reading.field.kind;
  std::int64_t latest = INT64_MIN;
  for (const Event& event : standing(events, past, path)) {
    if (kind == Kind::counter) reading.number += event.number;
    if (kind == Kind::reg && event.number > latest) std::tie(latest, reading.text) = std::tie(event.number, event.text);
  }
  std::set<Path> inner_paths;
  for (const std::size_t id : past) {
    const Path& inner = events[id].path;
    if (inner.size() == path.size() + 1 && encloses(path, inner)) inner_paths.insert(inner);
  }
  for (const Path& inner : inner_paths) {
    if (standing(events, past, inner).empty()) continue;
    if (kind == Kind::map) reading.fields.push_back(read(events, past, inner));
    if (kind == Kind::set || kind == Kind::gset) reading.members.push_back(inner.back().name);
    if (kind == Kind::flag) reading.enabled = true;
  }
  return reading;
}

}  // namespace kindred::datatypes::model
