#include "mdc_repl/snapshot/write_plan.h"

#include <algorithm>

#include "mdc_repl/snapshot/json_lines.h"
#include "mdc_repl/snapshot/rewind.h"
#include "node/repair/horizon.h"
#include "node/service/lineage.h"

namespace kindred::snapshot {
namespace {

constexpr const char* kMayHaveBeenDeleted =
    "the key may have been deleted since this was written; add --revive-deleted to import it anyway";
constexpr const char* kWasSavedLost =
    "its value was already lost to disk damage when this was saved; take the key from an older snapshot";

Effect effect_of(const KeyState& key, const Object& after) {
  const bool was_found = key.current.has_live_sibling(key.now);
  if (!after.has_live_sibling(key.now)) return was_found ? Effect::deleted : Effect::unchanged;
  if (!was_found) return Effect::added;
  return key.current.siblings == after.siblings ? Effect::unchanged : Effect::changed;
}

// The live values as `export --unzip` shows them, without their times. JSON that was zipped again compares equal.
std::vector<std::string> shown_values(Object object, WallTime now) {
  hide_erased_parts(object);
  std::vector<std::string> values;
  for (const Sibling& sibling : object.siblings) {
    if (sibling.is_tombstone(now)) continue;
    values.push_back(to_line({}, {.siblings = {Sibling{.content = sibling.content}}}, true));
  }
  std::ranges::sort(values);
  return values;
}

}  // namespace

Change plan_merge(const KeyState& key, Object incoming) {
  const Object& current = key.current;
  if (incoming.brings_loss_to(current) && current.has_live_sibling(key.now)) return Change::refusal(kWasSavedLost);
  Object exported = current;
  hide_erased_parts(exported);
  for (Sibling& sibling : incoming.siblings) {
    if (!current.holds(sibling.dot)) continue;
    const auto held = std::ranges::find(current.siblings, sibling.dot, &Sibling::dot);
    const auto shown = std::ranges::find(exported.siblings, sibling.dot, &Sibling::dot);
    if (held->is_lost()) continue;
    if (!sibling.is_lost() && held->content != sibling.content &&
        (shown == exported.siblings.end() || shown->content != sibling.content)) {
      return Change::refusal(
          "the cluster holds another value under the same dot; import edited values with --overwrite");
    }
    sibling = *held;  // An export has no lineage, and all copies of a dot must be equal.
  }
  if (!key.revive_deleted && !unseen_values_before(key.horizon, current, incoming).empty()) {
    return incoming.has_live_sibling(key.now) ? Change::refusal(kMayHaveBeenDeleted) : Change{{Effect::unchanged}};
  }
  Object merged = current;
  merged.merge(incoming);
  return {{effect_of(key, merged)}, std::move(incoming)};
}

// A tombstone in the snapshot deletes nothing: a rewind leaves alone every key that was created since.
Change plan_overwrite(const KeyState& key, const Object& wanted, ActorId fresh) {
  if (!wanted.has_live_sibling(key.now)) return {{Effect::unchanged}};
  if (wanted.has_live_lost_sibling(key.now)) return Change::refusal(kWasSavedLost);
  std::optional<Object> rewound = rewind(key.current, wanted, fresh, key.now);
  return {{rewound ? effect_of(key, *rewound) : Effect::unchanged}, std::move(rewound)};
}

Change plan_addition(const KeyState& key, const Object& wanted, ActorId fresh) {
  if (!wanted.has_live_sibling(key.now)) return {{Effect::unchanged}};
  if (key.current.has_live_lost_sibling(key.now)) {
    return Change::refusal("the key has lost a value, which may have been newer; add --overwrite to replace it");
  }
  if (key.current.has_live_sibling(key.now)) {
    if (shown_values(key.current, key.now) == shown_values(wanted, key.now)) return {{Effect::unchanged}};
    return Change::refusal("the key holds another value, which may be newer; add --overwrite to replace it");
  }
  if (key.revive_deleted) return plan_overwrite(key, wanted, fresh);
  // A line with no time was made by hand, and is as new as a put.
  const bool has_time = wanted.last_written().written != WallTime();
  const auto supersedes = [&](const Sibling& s) {
    return s.is_deleted() || (has_time && s.written > wanted.last_written().written);
  };
  if (std::ranges::any_of(key.current.siblings, supersedes)) {
    return Change::refusal("the key has been deleted; add --revive-deleted to import it anyway");
  }
  if (has_time && wanted.last_written().written <= key.horizon) return Change::refusal(kMayHaveBeenDeleted);
  return plan_overwrite(key, wanted, fresh);
}

}  // namespace kindred::snapshot
