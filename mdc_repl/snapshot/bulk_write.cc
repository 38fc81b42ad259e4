#include <algorithm>

#include "mdc_repl/snapshot/bulk.h"
#include "mdc_repl/snapshot/rewind.h"
#include "node/cluster/view.h"
#include "node/coordinator/coordinator.h"
#include "node/runtime/async.h"
#include "node/service/service.h"
#include "node/service/validation.h"

namespace kindred::snapshot {
namespace {

constexpr std::size_t kWritesAtOnce = 256;

// What is to be merged into a key, if anything, and what that will do.
struct Change {
  EntryOutcome outcome;
  std::optional<Object> object;
};

Change refusal(std::string why) { return {{Effect::refused, std::move(why)}}; }

Effect effect_of(const Object& before, const Object& after, const BucketRules& rules, WallTime now) {
  const bool was_found = is_found(before, rules.keeps_siblings, now);
  if (!is_found(after, rules.keeps_siblings, now)) return was_found ? Effect::deleted : Effect::unchanged;
  if (!was_found) return Effect::added;
  return before.siblings == after.siblings ? Effect::unchanged : Effect::changed;
}

Change plan_merge(const Object& current, Object incoming, const BucketRules& rules, WallTime now) {
  for (const Sibling& sibling : incoming.siblings) {
    const auto held = std::ranges::lower_bound(current.siblings, sibling.dot, {}, &Sibling::dot);
    if (held != current.siblings.end() && held->dot == sibling.dot && held->content != sibling.content) {
      return refusal("the cluster holds another value under the same dot; import edited values with --overwrite");
    }
  }
  Object merged = current;
  merged.merge(incoming);
  return {{effect_of(current, merged, rules, now)}, std::move(incoming)};
}

// A key that was deleted when it was read is left alone, like any other that was made since.
Change plan_overwrite(const Object& current, const Object& wanted, const BucketRules& rules, Loop& loop) {
  const WallTime now = loop.wall_time();
  if (!is_found(wanted, rules.keeps_siblings, now)) return {{Effect::unchanged}};
  std::optional<Object> rewound = rewind(current, wanted, ActorId{loop.random()}, now);
  return {{rewound ? effect_of(current, *rewound, rules, now) : Effect::unchanged}, std::move(rewound)};
}

Status prepare_as_put(Object& object, const BucketRules& rules, const ShardContext& shard) {
  for (Sibling& sibling : object.siblings) {
    if (Status prepared = prepare_content(sibling.content, shard.options.limits); !prepared) return prepared;
    if (sibling.dot.actor == kNoActor && !sibling.expires && rules.ttl.count() > 0) {
      sibling.expires = shard.loop.wall_time() + rules.ttl;
    }
  }
  return Ok{};
}

void plan(Service& service, const WriteRules& batch, const EntryWrite& write, const Callback<Change>& done) {
  const Result<BucketRules> rules = service.rules_for(write.entry.key);
  if (!rules && rules.error().code == ErrorCode::unavailable) return done(rules.error());
  if (!rules && rules.error().code == ErrorCode::unknown_type) {
    // A real restore would have made the type.
    if (batch.dry_run) return done(Change{{write.entry.live ? Effect::added : Effect::unchanged}});
    return done(refusal(rules.error().message + "; make it with `kindred type create`"));
  }
  if (!rules) return done(refusal(rules.error().message));
  Result<Object> object = write.entry.object();
  if (!object) return done(refusal(object.error().message));
  ShardContext& shard = service.shard();
  if (batch.hand_made) {
    if (const Status fit = prepare_as_put(*object, *rules, shard); !fit) return done(refusal(fit.error().message));
  }
  if (!write.overwrite && !batch.dry_run && !batch.hand_made) return done(Change{{Effect::merged}, *std::move(object)});

  const ReadQuorum owners{.r = kMaxCopies, .pr = owners_to_hear(*shard.view, rules->n_val), .notfound_ok = false};
  auto decide = [&shard, done, rules = *rules, overwrite = write.overwrite,
                 incoming = *std::move(object)](const ReadResult& read) mutable {
    done(overwrite ? plan_overwrite(read.object, incoming, rules, shard.loop)
                   : plan_merge(read.object, std::move(incoming), rules, shard.loop.wall_time()));
  };
  service.coordinator().read({write.entry.key, owners}, on_success<ReadResult>(done, std::move(decide)));
}

}  // namespace

void answer(Service& service, WriteEntries request, const Callback<std::vector<EntryOutcome>>& done) {
  if (request.rules.removal_mark && *request.rules.removal_mark != removal_mark(*service.shard().view)) {
    return done(Error{ErrorCode::precondition_failed,
                      "the cluster has begun to remove tombstones, so the rest could bring back deleted keys; run it "
                      "again with --revive-deleted to accept that"});
  }
  const auto batch = std::make_shared<const WriteEntries>(std::move(request));
  const auto outcomes = std::make_shared<std::vector<EntryOutcome>>(batch->writes.size());
  const auto write_one = [&service, batch, outcomes](std::size_t index, const Callback<Ok>& next) {
    const auto carry_out = [&service, batch, outcomes, index, next](Change change) {
      (*outcomes)[index] = std::move(change.outcome);
      if (!change.object || batch->rules.dry_run) return next(Ok{});
      // Waiting for every owner that is up keeps the slowest from falling ever further behind.
      service.coordinator().write(
          {batch->writes[index].entry.key, Absorb{*std::move(change.object)}, {.w = kMaxCopies}},
          on_success<WriteResult>(next, [next](const WriteResult&) { next(Ok{}); }));
    };
    plan(service, batch->rules, batch->writes[index], on_success<Change>(next, carry_out));
  };
  for_each_index(batch->writes.size(), kWritesAtOnce, write_one,
                 on_success<Ok>(done, [outcomes, done](Ok) { done(std::move(*outcomes)); }));
}

}  // namespace kindred::snapshot
