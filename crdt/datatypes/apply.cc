#include <algorithm>
#include <set>

#include "base/text.h"
#include "crdt/datatypes/marks.h"
#include "crdt/datatypes/value.h"

namespace kindred::datatypes {
namespace {

// Each removal notes what its context saw that has not arrived, so the two multiply.
constexpr std::size_t kMaxNotedAhead = 1'000'000;

// Riak's words, which clients look for.
Error not_present(const Field& field) {
  std::string term = "<<" + quote(field.name) + ">>";
  if (field.kind != Kind::member) term = "{" + term + "," + std::string(name_of(field.kind)) + "}";
  return {ErrorCode::precondition_failed, "{precondition,{not_present," + term + "}}"};
}

// Makes one write's edits.
class Editor {
 public:
  Editor(Value& value, const Operation& operation, Dot dot, WallTime now)
      : value_(value), operation_(operation), dot_(dot), now_(now) {
    if (!operation.context) return;
    seen_ = *operation.context;
    seen_.retreat_before(dot);
    ahead_ = seen_;
    std::erase_if(ahead_.latest, [&](Dot entry) { return value.clock.covers(entry); });
  }

  Status edit(const Edit& edit) {
    if (edit.depth > kMaxDepth) {
      return Error{ErrorCode::too_large, "maps nest at most " + std::to_string(kMaxDepth) + " deep"};
    }
    if (&edit == &operation_.edits.front()) {
      if (edit.depth != 0 || edit.remove || edit.field.kind != value_.kind || !stands_alone(value_.kind))
        return malformed();
      return change(value_.root, edit);
    }
    if (edit.depth == 0 || edit.depth > maps_.size() || !fits_in_map(edit.field.kind)) return malformed();
    maps_.resize(edit.depth);
    return edit.remove ? remove(*maps_.back(), edit.field) : change(maps_.back()->parts[edit.field], edit);
  }

 private:
  [[nodiscard]] Error malformed() const {
    return {ErrorCode::invalid, "the operation does not suit a " + std::string(name_of(value_.kind))};
  }

  Status change(Part& part, const Edit& edit) {
    switch (edit.field.kind) {
      case Kind::counter:
        return increment(part, edit.increment);
      case Kind::reg:
        part.marks = {{dot_, now_.time_since_epoch().count(), edit.text}};
        return Ok{};
      case Kind::flag:
        return switch_flag(part, edit.enable);
      case Kind::map:
        touch(part);
        maps_.push_back(&part);
        return Ok{};
      case Kind::set:
        return change_members(part, edit);
      case Kind::gset:
        return edit.removes.empty() ? change_members(part, edit) : malformed();
      case Kind::hll:
        return add_to_sketch(edit);
      default:
        return malformed();
    }
  }

  // The new mark outlives any removal that has not seen this write.
  void touch(Part& part) const { part.marks = {{.dot = dot_}}; }

  // An actor with no mark starts from nothing, under a dot that no old copy of a deleted counter has seen.
  Status increment(Part& counter, std::int64_t amount) const {
    auto own = std::ranges::lower_bound(counter.marks, Dot{dot_.actor, 0}, {}, &Mark::dot);
    if (own == counter.marks.end() || own->dot.actor != dot_.actor) own = counter.marks.emplace(own);
    own->dot = dot_;
    std::int64_t total = total_of(counter);
    if (__builtin_add_overflow(total, amount, &total) || __builtin_add_overflow(own->number, amount, &own->number)) {
      return Error{ErrorCode::invalid, "adding " + std::to_string(amount) + " would overflow the 64-bit counter"};
    }
    return Ok{};
  }

  Status switch_flag(Part& flag, bool enable) {
    touch(flag);
    Part& member = flag.parts[{.kind = Kind::member}];
    if (!enable) return clear(member);
    touch(member);
    return Ok{};
  }

  Status change_members(Part& set, const Edit& edit) {
    touch(set);
    for (const std::string& member : edit.adds) touch(set.parts[{member, Kind::member}]);
    for (const std::string& member : edit.removes) {
      if (Status removed = remove(set, {member, Kind::member}); !removed) return removed;
    }
    return Ok{};
  }

  Status add_to_sketch(const Edit& edit) {
    const std::uint8_t precision = operation_.precision;
    if (!edit.removes.empty() || precision < HyperLogLog::kMinPrecision || precision > HyperLogLog::kMaxPrecision) {
      return malformed();
    }
    value_.sketch.limit_precision(precision);
    for (const std::string& member : edit.adds) value_.sketch.add(member);
    return Ok{};
  }

  Status remove(Part& parent, const Field& field) {
    Part& part = parent.parts[field];
    if (!operation_.context && !exists(part)) return not_present(field);
    return clear(part);
  }

  Status clear(Part& part) {
    noted_ahead_ += ahead_.latest.size();
    if (noted_ahead_ > kMaxNotedAhead) {
      return Error{ErrorCode::too_large, "too many removals for a replica that is behind; send fewer at a time"};
    }
    // An operation may remove one large part over and over, and must not go through it each time.
    if (!operation_.context) {
      drop_marks(part, value_.clock);
      settle(part, value_.clock);
    } else if (cleared_.insert(&part).second) {
      drop_marks(part, seen_);
    }
    part.removed_ahead.join(ahead_);
    return Ok{};
  }

  Value& value_;
  const Operation& operation_;
  const Dot dot_;
  const WallTime now_;
  VectorClock seen_;   // By the client.
  VectorClock ahead_;  // Seen by the client but not by this value.
  std::size_t noted_ahead_ = 0;
  std::set<const Part*> cleared_;  // Of all that the context saw.
  std::vector<Part*> maps_;        // Those that enclose the next edit, outermost first.
};

}  // namespace

Status Value::apply(const Operation& operation, Dot dot, WallTime now) {
  clock.add(dot);
  Editor editor(*this, operation, dot, now);
  for (const Edit& edit : operation.edits) {
    if (Status done = editor.edit(edit); !done) return done;
  }
  settle(root, clock);
  return Ok{};
}

}  // namespace kindred::datatypes
