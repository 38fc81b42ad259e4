#include "chat/kinds.h"
#include "mdc_repl/replication/removal_records.h"
#include "mdc_repl/snapshot/bulk.h"
#include "mdc_repl/snapshot/rewind.h"
#include "mdc_repl/snapshot/write_plan.h"
#include "node/coordinator/coordinator.h"
#include "node/replica/actors.h"
#include "node/runtime/async.h"
#include "node/service/service.h"
#include "node/service/validation.h"
#include "node/view/view.h"

namespace kindred::snapshot {
namespace {

constexpr std::size_t kWritesAtOnce = 256;

Status check_document(const Sibling& sibling, const std::string& kind) {
  const chat::Format* format = chat::format_named(kind);
  if (format == nullptr || sibling.deleted) return Ok{};
  const Result<chat::Document> document = chat::decode(*format, sibling.content.value, {});
  if (document) return Ok{};
  return Error{ErrorCode::invalid,
               "its bucket holds " + kind + " documents, and this is none: " + document.error().message};
}

// What was exported is taken at any size: the limit may have been higher when it was written.
Status prepare_as_put(Object& object, const BucketRules& rules, const ShardContext& shard) {
  for (Sibling& sibling : object.siblings) {
    Limits limits = shard.options.limits;
    if (sibling.written != WallTime()) limits.max_object_bytes = UINT64_MAX;
    if (Status prepared = prepare_content(sibling.content, limits); !prepared) return prepared;
    if (sibling.dot.actor != kNoActor) continue;
    if (Status readable = check_document(sibling, rules.document_kind); !readable) return readable;
    if (!sibling.expires && rules.ttl.count() > 0) {
      sibling.expires = shard.latest_time() + rules.ttl;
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
    return done(Change::refusal(rules.error().message + "; make it with `kindred type create`"));
  }
  if (!rules) return done(Change::refusal(rules.error().message));
  Result<Object> object = write.entry.object();
  if (!object) return done(Change::refusal(object.error().message));
  ShardContext& shard = service.shard();
  if (batch.hand_made) {
    if (const Status fit = prepare_as_put(*object, *rules, shard); !fit)
      return done(Change::refusal(fit.error().message));
  }
  if (!write.overwrite && !batch.dry_run && !batch.hand_made) return done(Change{{Effect::merged}, *std::move(object)});

  const ReadQuorum owners{.r = kMaxCopies, .pr = owners_to_hear(*shard.view, rules->n_val), .notfound_ok = false};
  auto decide = [&shard, done, batch, bucket = write.entry.key.bucket, overwrite = write.overwrite,
                 only_if_new = write.only_if_new, incoming = *std::move(object)](ReadResult read) mutable {
    // A restore has checked the removal marks instead.
    const WallTime horizon = batch.hand_made ? replication::horizon_of(shard, bucket).written : WallTime();
    const KeyState key{std::move(read.object), shard.earliest_time(), horizon, batch.revive_deleted};
    if (!overwrite) return done(plan_merge(key, std::move(incoming)));
    const ActorId fresh = new_actor(shard.view->self, shard.loop.random());
    done(only_if_new ? plan_addition(key, incoming, fresh) : plan_overwrite(key, incoming, fresh));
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
      const bool unread = (*outcomes)[index].effect == Effect::merged && batch->writes[index].entry.has_value();
      const auto note = [&service, outcomes, index, unread, next](const WriteResult& result) {
        (*outcomes)[index].stays_gone = unread && !result.object.has_live_sibling(service.shard().earliest_time());
        next(Ok{});
      };
      // Waiting for every owner that is up keeps the slowest from falling ever further behind.
      service.coordinator().write({.key = batch->writes[index].entry.key,
                                   .mutation = Absorb{*std::move(change.object)},
                                   .quorum = {.w = kMaxCopies},
                                   .return_object = unread},
                                  on_success<WriteResult>(next, note));
    };
    plan(service, batch->rules, batch->writes[index], on_success<Change>(next, carry_out));
  };
  for_each_index(batch->writes.size(), kWritesAtOnce, write_one,
                 on_success<Ok>(done, [outcomes, done](Ok) { done(std::move(*outcomes)); }));
}

}  // namespace kindred::snapshot
