#include <array>

#include "crdt/datatypes/encoding.h"
#include "crdt/datatypes/siblings.h"
#include "test/crdt/datatypes/model.h"
#include "test/support/script.h"

namespace kindred::datatypes {
namespace {

using model::Event;
using model::Path;

constexpr std::size_t kReplicas = 3;

struct Copy {
  Object object;
  model::Past past;
};

// Three replicas take random operations with contexts of any age, hear stale news and restart.
class History {
 public:
  History(Kind kind, Script& script) : kind_(kind), script_(script) {
    for (Dot& dot : last_dots_) dot.actor = ActorId{++actors_};
    while (script.next_step()) step();
  }

  [[nodiscard]] Value any_value() const { return value_of(any_state()); }

 private:
  [[nodiscard]] const Copy& any_state() const { return states_[script_.pick(states_.size())]; }

  [[nodiscard]] Value value_of(const Copy& copy) const {
    return value_in(copy.object, kind_, {})->value_or(Value{.kind = kind_});
  }

  void step() {
    const std::size_t at = script_.pick(kReplicas);
    Copy& replica = replicas_[at];
    const std::size_t action = script_.pick(10);
    if (action == 0) {
      last_dots_[at] = {ActorId{++actors_}, 0};
      replica = any_state();
    } else if (action < 4) {
      const Copy& news = any_state();
      replica.object.merge(news.object);
      replica.past.insert(news.past.begin(), news.past.end());
    } else {
      last_dots_[at].counter += 1 + script_.pick(3);
      write(replica, last_dots_[at]);
    }
    if (kind_ == Kind::hll) {
      RC_ASSERT(value_of(replica).sketch == sketch_of(replica.past));
    } else {
      RC_ASSERT(value_of(replica).read() == model::read(events_, replica.past, {{.kind = kind_}}));
    }
    states_.push_back(replica);
  }

  // As if one replica had taken every member, at the lowest precision that any asked for.
  [[nodiscard]] HyperLogLog sketch_of(const model::Past& past) const {
    HyperLogLog sketch;
    for (const std::size_t id : past) {
      if (events_[id].path.size() == 1) sketch.limit_precision(static_cast<int>(events_[id].number));
    }
    for (const std::size_t id : past) {
      if (events_[id].path.size() == 2) sketch.add(events_[id].path.back().name);
    }
    return sketch;
  }

  void write(Copy& replica, Dot dot) {
    // Clocks disagree, but no two writes have the same time.
    const WallTime now(Duration(script_.pick(1000) * 1000 + events_.size()));
    Operation operation{.precision = static_cast<std::uint8_t>(4 + script_.pick(4))};
    model::Past client_saw = replica.past;
    if (script_.pick(3) > 0) {
      const Copy& fetched = any_state();
      operation.context = value_of(fetched).clock;
      client_saw = fetched.past;
    }

    std::vector<Event> made = draw(operation, {.saw = replica.past, .actor = dot.actor}, now);
    Event& last = made.back();
    if (last.removal) last.saw = client_saw;
    const bool refused = last.removal && !operation.context && made[made.size() - 2].path.back().kind != Kind::flag &&
                         model::standing(events_, replica.past, last.path).empty();

    const Object before = replica.object;
    RC_ASSERT(update(replica.object, operation, {.dot = dot, .written = now}, now).ok() == !refused);
    RC_ASSERT((refused ? replica.object == before : replica.object.siblings.size() == 1));
    if (refused) return;
    for (Event& event : made) {
      replica.past.insert(events_.size());
      events_.push_back(std::move(event));
    }
  }

  // Walks down to one random field and changes or removes it. Each part on the way counts as updated.
  std::vector<Event> draw(Operation& operation, Event event, WallTime now) {
    std::vector<Event> made;
    event.path = {{.kind = kind_}};
    while (true) {
      const Field field = event.path.back();
      Edit& edit = operation.edits.emplace_back(Edit{.depth = static_cast<std::uint32_t>(made.size()), .field = field});
      event.removal = edit.remove = edit.depth > 0 && script_.pick(4) == 0;
      if (field.kind == Kind::counter) {
        event.number = edit.increment = static_cast<std::int64_t>(script_.pick(20)) - 5;
        for (const Event& earlier : model::standing(events_, event.saw, event.path)) {
          if (earlier.actor == event.actor) event.number += earlier.number;
        }
      } else if (field.kind == Kind::reg) {
        event.text = edit.text = std::to_string(events_.size());
        event.number = now.time_since_epoch().count();
      } else if (field.kind == Kind::hll) {
        event.number = operation.precision;
      }
      made.push_back(event);
      if (edit.remove || field.kind == Kind::counter || field.kind == Kind::reg) return made;
      if (field.kind != Kind::map) {
        made.push_back(draw_member(edit, event));
        return made;
      }
      event.path.push_back({"f", static_cast<Kind>(1 + script_.pick(edit.depth < 2 ? 5 : 4))});
    }
  }

  Event draw_member(Edit& edit, Event event) {
    const Kind kind = edit.field.kind;
    const std::string member = kind == Kind::flag ? "" : std::to_string(script_.pick(kind == Kind::hll ? 1000 : 3));
    event.path.push_back({member, Kind::member});
    event.removal = (kind == Kind::set || kind == Kind::flag) && script_.pick(2) == 0;
    edit.enable = !event.removal;
    (event.removal ? edit.removes : edit.adds).push_back(member);
    return event;
  }

  const Kind kind_;
  Script& script_;
  std::array<Copy, kReplicas> replicas_;
  std::array<Dot, kReplicas> last_dots_;
  std::uint64_t actors_ = 0;
  std::vector<Copy> states_{1};
  std::vector<Event> events_;
};

Value merged(Value a, const Value& b) {
  a.merge(b);
  return a;
}

}  // namespace

TEST_CASE("each data type reads as its model does, and merges commutatively, associatively and idempotently") {
  const Kind kind = GENERATE(Kind::counter, Kind::set, Kind::gset, Kind::map, Kind::hll);
  CAPTURE(name_of(kind));
  for_all_scripts([&](Script& script) {
    const History history(kind, script);
    for (int round = 0; round < 3; ++round) {
      const Value a = history.any_value();
      const Value b = history.any_value();
      const Value c = history.any_value();
      RC_ASSERT(merged(a, b) == merged(b, a));
      RC_ASSERT(merged(merged(a, b), c) == merged(a, merged(b, c)));
      RC_ASSERT(merged(a, a) == a);
    }
  });
}

TEST_CASE("a damaged encoding is refused, or gives a value that can be used and stored again") {
  const Kind kind = GENERATE(Kind::map, Kind::hll);
  for_all_scripts([&](Script& script) {
    const Value value = History(kind, script).any_value();
    if (value.clock.latest.empty()) return;
    RC_ASSERT(*decode(encode(value)) == value);
    for (int round = 0; round < 20; ++round) {
      std::string bytes = encode(value);
      const std::size_t at = script.pick(bytes.size());
      bytes[at] = static_cast<char>(script.pick(round % 2 == 0 ? 8 : 256));
      if (round % 5 == 0) bytes.resize(script.pick(bytes.size()));
      const Result<Value> damaged = decode(bytes);
      if (!damaged || damaged->kind != kind) continue;
      const Value both = merged(*damaged, value);
      RC_ASSERT(decode(encode(both))->read() == both.read());
    }
  });
}

}  // namespace kindred::datatypes
