#include "crdt/datatypes/value.h"

#include <algorithm>
#include <tuple>

#include "crdt/datatypes/marks.h"

namespace kindred::datatypes {
namespace {

struct Clocks {
  const VectorClock& ours;
  const VectorClock& theirs;
};

void merge_parts(Part& ours, Part theirs, const Clocks& clocks) {
  std::erase_if(ours.marks, [&](const Mark& mark) {
    return clocks.theirs.covers(mark.dot) && !std::ranges::binary_search(theirs.marks, mark.dot, {}, &Mark::dot);
  });
  for (Mark& mark : theirs.marks) {
    if (!clocks.ours.covers(mark.dot)) ours.marks.push_back(std::move(mark));
  }
  std::ranges::sort(ours.marks, {}, &Mark::dot);
  ours.removed_ahead.join(theirs.removed_ahead);

  for (const auto& [field, part] : theirs.parts) ours.parts.try_emplace(field);
  for (auto& [field, part] : ours.parts) {
    const auto match = theirs.parts.find(field);
    merge_parts(part, match == theirs.parts.end() ? Part{} : std::move(match->second), clocks);
  }
}

const Mark& last_written(const std::vector<Mark>& marks) {
  return *std::ranges::max_element(marks, {}, [](const Mark& mark) { return std::tie(mark.number, mark.dot); });
}

Reading read_part(const Field& field, const Part& part) {
  Reading reading{.field = field};
  if (field.kind == Kind::counter) reading.number = total_of(part);
  if (field.kind == Kind::reg) reading.text = last_written(part.marks).text;
  for (const auto& [inner_field, inner] : part.parts) {
    if (!exists(inner)) continue;
    if (field.kind == Kind::map) {
      reading.fields.push_back(read_part(inner_field, inner));
    } else if (field.kind == Kind::flag) {
      reading.enabled = true;
    } else {
      reading.members.push_back(inner_field.name);
    }
  }
  return reading;
}

}  // namespace

void Value::merge(Value other) {
  sketch.merge(std::move(other.sketch));
  merge_parts(root, std::move(other.root), {.ours = clock, .theirs = other.clock});
  clock.join(other.clock);
  settle(root, clock);
}

Reading Value::read() const {
  if (kind == Kind::hll) return {.field = {.kind = kind}, .number = sketch.estimate()};
  return read_part({.kind = kind}, root);
}

}  // namespace kindred::datatypes
