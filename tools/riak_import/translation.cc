#include "tools/riak_import/translation.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "crdt/datatypes/encoding.h"
#include "crdt/datatypes/siblings.h"
#include "tools/riak_import/marks.h"

namespace kindred::riak_import {
namespace {

using datatypes::Edit;
using datatypes::Kind;
using datatypes::Reading;

// Riak keeps no order among these.
Content normalised(Content content) {
  std::ranges::sort(content.links, {}, [](const Link& link) { return std::tie(link.bucket, link.key, link.tag); });
  std::ranges::sort(content.metadata, {}, [](const MetadataEntry& entry) { return std::tie(entry.name, entry.value); });
  std::ranges::sort(content.indexes);
  return content;
}

std::vector<Content> plain_contents(const KeyState& state) {
  std::vector<Content> contents;
  for (const Sibling& sibling : state.siblings) {
    if (!sibling.is_deleted() && !holds_datatype(sibling)) contents.push_back(normalised(sibling.content));
  }
  return contents;
}

bool includes(const std::vector<Content>& all, const std::vector<Content>& some) {
  return std::ranges::all_of(some, [&](const Content& one) { return std::ranges::find(all, one) != all.end(); });
}

std::vector<std::string> without(const std::vector<std::string>& members, const std::vector<std::string>& others) {
  std::vector<std::string> rest;
  std::ranges::set_difference(members, others, std::back_inserter(rest));
  return rest;
}

const Reading* find_field(const Reading& map, const datatypes::Field& field) {
  const auto found = std::ranges::lower_bound(map.fields, field, {}, &Reading::field);
  return found != map.fields.end() && found->field == field ? &*found : nullptr;
}

// The edits that make `held` read as `wanted`.
void append_edits(const Reading& held, const Reading& wanted, std::uint32_t depth, std::vector<Edit>& edits) {
  Edit edit{.depth = depth, .field = wanted.field, .text = wanted.text, .enable = wanted.enabled};
  if (__builtin_sub_overflow(wanted.number, held.number, &edit.increment)) edit.increment = 0;
  edit.adds = without(wanted.members, held.members);
  if (wanted.field.kind == Kind::set) edit.removes = without(held.members, wanted.members);
  edits.push_back(std::move(edit));

  for (const Reading& field : held.fields) {
    if (find_field(wanted, field.field) != nullptr) continue;
    edits.push_back({.depth = depth + 1, .field = field.field, .remove = true});
  }
  for (const Reading& field : wanted.fields) {
    const Reading* const before = find_field(held, field.field);
    if (before == nullptr || *before != field) append_edits(before ? *before : Reading{}, field, depth + 1, edits);
  }
}

// Riak shows only a HyperLogLog's estimate. This raises the registers to the spread of ranks that so many members
// would leave: with `load` members to a register, its rank is at most k with probability exp(-load / 2^k).
void raise_to(datatypes::HyperLogLog& sketch, std::int64_t count) {
  if (count <= sketch.estimate()) return;
  const auto size = static_cast<double>(sketch.registers.size());
  const double load = static_cast<double>(count) / size;
  for (std::size_t i = 0; i < sketch.registers.size(); ++i) {
    const double quantile = (static_cast<double>(i) + 0.5) / size;
    const double rank = std::clamp<double>(std::ceil(std::log2(load / -std::log(quantile))), 0, sketch.max_rank());
    sketch.registers[i] = std::max(sketch.registers[i], static_cast<std::uint8_t>(rank));
  }
}

// Unless it is to overwrite, it removes only what earlier imports added.
Result<Content> content_for(const Reading& wanted, const KeyState& target, const Sibling& sibling,
                            const Policy& policy) {
  const Kind kind = wanted.field.kind;
  Result<std::optional<datatypes::Value>> held = datatypes::value_in({.siblings = target.siblings}, kind, {});
  if (!held) return held.error();
  datatypes::Value value = std::move(*held).value_or(datatypes::Value{.kind = kind});
  value.clock.join(target.clock);
  if (policy.overwrite) value.sketch = {};

  datatypes::Operation operation{.context = policy.overwrite ? value.clock : VectorClock{{sibling.dot}},
                                 .precision = policy.hll_precision};
  append_edits(value.read(), wanted, 0, operation.edits);
  if (Status applied = value.apply(operation, sibling.dot, sibling.written); !applied) return applied.error();
  if (kind == Kind::hll) raise_to(value.sketch, wanted.number);
  return Content{.value = datatypes::encode(value), .content_type = datatypes::content_type_of(kind)};
}

// A data type's siblings become one, which comes last so that its dot is the newest.
std::vector<Sibling> in_order(std::vector<Sibling> siblings, bool has_value) {
  std::ranges::sort(siblings, {}, [](const Sibling& s) { return std::tie(s.written, s.content.value); });
  const WallTime latest = siblings.back().written;
  std::erase_if(siblings, [&](const Sibling& s) { return holds_datatype(s) || (has_value && s.is_deleted()); });
  if (has_value) siblings.push_back({.written = latest});
  return siblings;
}

void assign_dots(std::vector<Sibling>& siblings, ActorId importer, std::uint64_t above) {
  for (Sibling& sibling : siblings) {
    above = std::max<std::uint64_t>(above + 1, sibling.written.time_since_epoch().count());
    sibling.dot = {importer, above};
  }
}

std::uint64_t hash_of_sibling(const Sibling& sibling) {
  const std::string& value = sibling.content.value;
  return XXH3_64bits_withSeed(value.data(), value.size(), sibling.written.time_since_epoch().count());
}

// Which of the siblings the last import brought, if Riak still has all of those. None is known otherwise, and then all
// are imported: a value that comes back as a sibling is better than one that is lost.
std::vector<bool> imported_before(const std::vector<Sibling>& siblings, const VectorClock& clock) {
  constexpr std::size_t kMostSearched = 12;
  std::vector<bool> known(siblings.size());
  if (!kSiblingsMark.is_in(clock)) {  // Release 0.1.0 left only the time.
    for (std::size_t i = 0; i < siblings.size(); ++i) known[i] = clock.covers(siblings[i].dot);
    return known;
  }
  std::vector<std::uint64_t> sums{0};  // Of each subset, whose members are the bits of its index.
  for (std::size_t i = 0; i < std::min(siblings.size(), kMostSearched); ++i) {
    const std::uint64_t hash = hash_of_sibling(siblings[i]);
    for (std::size_t subset = 0, count = sums.size(); subset < count; ++subset) sums.push_back(sums[subset] + hash);
  }
  const auto found = std::ranges::find_if(sums, [&](std::uint64_t sum) { return kSiblingsMark.matches(clock, sum); });
  const auto subset = static_cast<std::size_t>(found == sums.end() ? 0 : found - sums.begin());
  for (std::size_t i = 0; i < std::min(siblings.size(), kMostSearched); ++i) known[i] = (subset >> i & 1) != 0;
  return known;
}

// Leaves out those that were imported before, and that Kindred has replaced or deleted since.
std::vector<Sibling> without_replaced(std::vector<Sibling> siblings, const KeyState& target) {
  const std::vector<bool> known = imported_before(siblings, target.clock);
  const std::vector<Content> held = plain_contents(target);
  std::vector<Sibling> rest;
  for (std::size_t i = 0; i < siblings.size(); ++i) {
    if (!known[i] || includes(held, {normalised(siblings[i].content)})) rest.push_back(std::move(siblings[i]));
  }
  return rest;
}

}  // namespace

bool holds_datatype(const Sibling& sibling) {
  const auto is_of = [&](Kind kind) { return sibling.content.content_type == datatypes::content_type_of(kind); };
  return !sibling.is_deleted() &&
         std::ranges::any_of(std::array{Kind::counter, Kind::set, Kind::map, Kind::gset, Kind::hll}, is_of);
}

bool same_contents(const KeyState& source, const KeyState& target, std::uint8_t hll_precision) {
  const std::vector<Content> theirs = plain_contents(source);
  const std::vector<Content> ours = plain_contents(target);
  if (!includes(theirs, ours) || !includes(ours, theirs)) return false;
  if (!source.value || !target.value || source.value->field.kind != Kind::hll) return source.value == target.value;
  const auto count = static_cast<double>(source.value->number);
  const double standard_error = 1.04 / std::sqrt(std::ldexp(1.0, hll_precision));
  return std::abs(static_cast<double>(target.value->number) - count) <= 4 * standard_error * count;
}

Result<std::optional<Object>> translate(KeyState source, const KeyState& target, const Policy& policy) {
  const std::optional<Object> nothing;
  if (source.siblings.empty()) return nothing;
  const bool same = same_contents(source, target, policy.hll_precision);
  const bool overwrite = policy.overwrite && !same;
  Object object{.siblings = in_order(std::move(source.siblings), source.value.has_value())};
  assign_dots(object.siblings, policy.importer, 0);
  if (object.siblings.empty()) return nothing;
  // With `last_write_wins`, two writes within a second can have equal vclocks, so a later time also counts.
  const bool same_vclock = kVclockMark.matches(target.clock, source.version) || !kVclockMark.is_in(target.clock);
  if (!overwrite && same_vclock && target.clock.covers(object.siblings.back().dot)) return nothing;

  const std::uint64_t last_counter = target.clock.counter_of(policy.importer);
  if (!same && !overwrite && last_counter == 0 && object.siblings.back().dot.counter <= policy.deleted_up_to) {
    return Error{ErrorCode::conflict,
                 "it may have been imported before, and deleted in Kindred; add --revive-deleted to import it anyway"};
  }

  std::uint64_t sum_of_siblings = 0;
  for (const Sibling& sibling : object.siblings) sum_of_siblings += hash_of_sibling(sibling);
  if (same || overwrite) {
    object.clock = target.clock;  // An equal version that was written to both stores is replaced, not doubled.
  } else if (!source.value) {
    object.siblings = without_replaced(std::move(object.siblings), target);
    if (object.siblings.empty()) return nothing;
  }
  // The step depends on the version, so that two imports that read the same clock do not give two values one dot.
  constexpr std::uint64_t kLargestStep = 100'000;
  assign_dots(object.siblings, policy.importer, last_counter == 0 ? 0 : last_counter + source.version % kLargestStep);
  object.clock.add(object.siblings.back().dot);
  object.clock.add(kVclockMark.replacing(target.clock, source.version));
  object.clock.add(kSiblingsMark.replacing(target.clock, sum_of_siblings));
  if (source.value) {
    Sibling& sibling = object.siblings.back();
    Result<Content> content = content_for(*source.value, target, sibling, {overwrite, policy.hll_precision});
    if (!content) return content.error();
    sibling.content = *std::move(content);
  }
  return std::optional(std::move(object));
}

}  // namespace kindred::riak_import
