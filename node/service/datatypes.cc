#include "node/service/datatypes.h"

#include "base/text.h"
#include "crdt/datatypes/siblings.h"
#include "node/coordinator/coordinator.h"
#include "node/runtime/coroutine.h"
#include "node/service/lost_values.h"
#include "node/service/service.h"
#include "proto/context.h"

namespace kindred {
namespace {

using datatypes::Kind;

Result<Kind> kind_in(const BucketId& bucket, const Result<BucketRules>& rules) {
  if (!rules) return rules.error();
  if (const std::optional<Kind> kind = datatypes::kind_named(rules->datatype)) return *kind;
  if (bucket.type != kDefaultType) {
    return Error{ErrorCode::forbidden, "bucket type " + quote(bucket.type) +
                                           " holds no data type; use one that was created with a datatype property"};
  }
  if (!rules->document_kind.empty()) {
    return Error{ErrorCode::conflict,
                 describe(bucket) + " holds " + rules->document_kind + " documents, and no counters"};
  }
  if (!rules->keeps_siblings) return Error{ErrorCode::conflict, "Counters require bucket property 'allow_mult=true'"};
  return Kind::counter;
}

Result<ShownValue> show_value(ShownValue shown, const Object& object, WallTime now) {
  const Result<std::optional<datatypes::Value>> value = datatypes::value_in(object, shown.kind, now);
  if (!value) return Error{value.error().code, describe(shown.key) + ": " + value.error().message};
  if (!*value) return shown;
  shown.reading = (*value)->read();
  if (datatypes::has_context(shown.kind)) shown.context = encode_context(shown.key, (*value)->clock);
  return shown;
}

// Decoding a large value takes too long for the loop.
void answer_with_value(ShardContext& shard, ShownValue target, Object object, const Callback<ShownValue>& done) {
  const WallTime now = shard.earliest_time();
  if (object.size() <= kUncountedReplyBytes) return done(show_value(std::move(target), object, now));
  const auto shown = [done, room = shard.reply_memory->charge(object.size())](Result<ShownValue> value) {
    done(std::move(value));
  };
  offloaded<ShownValue>(shard.loop, Lane::compute, [target = std::move(target), object = std::move(object), now] {
    return show_value(target, object, now);
  }).then(shown);
}

Result<Update> update_for(UpdateRequest& request, const ShownValue& target, const BucketRules& rules, WallTime now) {
  if (request.edits.empty() || request.edits.front().field.kind != target.kind) {
    return Error{ErrorCode::invalid, describe(target.key) + " holds a " + std::string(datatypes::name_of(target.kind)) +
                                         ", and the operation is not for one"};
  }
  Result<VectorClock> context = decode_context(target.key, request.context);
  if (!context) return context.error();
  Update update{{.edits = std::move(request.edits), .precision = static_cast<std::uint8_t>(rules.hll_precision)}};
  if (!context->latest.empty()) update.operation.context = *std::move(context);
  if (rules.ttl.count() > 0) update.expires = now + rules.ttl;
  return update;
}

}  // namespace

Result<Kind> datatype_of(Service& service, const BucketId& bucket) {
  return kind_in(bucket, service.rules_for(bucket));
}

void fetch_value(Service& service, ObjectKey key, const RequestOptions& options, Callback<ShownValue> done) {
  const Result<BucketRules> rules = service.rules_for(key);
  const Result<Kind> kind = kind_in(key.bucket, rules);
  if (!kind) return done(kind.error());
  Result<ReadRequest> read = plan_read(key, *rules, options);
  if (!read) return done(read.error());

  auto answer = [&service, start = service.shard().loop.now(), target = ShownValue{std::move(key), *kind},
                 done = std::move(done)](Result<ReadResult> found) mutable {
    service.traffic()->note_read(target.key, start, found);
    if (!found) return done(found.error());
    const WallTime now = service.shard().earliest_time();
    if (found->object.has_live_lost_sibling(now)) return done(value_is_lost(*service.shard().view, target.key));
    target.partial = found->partial;
    answer_with_value(service.shard(), std::move(target), std::move(found->object), done);
  };
  service.coordinator().read(*std::move(read), std::move(answer));
}

void update_value(Service& service, UpdateRequest request, Callback<ShownValue> done) {
  ObjectKey key{std::move(request.bucket), request.key ? *std::move(request.key) : service.make_key()};
  const Result<BucketRules> rules = service.rules_for(key);
  const Result<Kind> kind = kind_in(key.bucket, rules);
  if (!kind) return done(kind.error());
  ShownValue target{std::move(key), *kind};
  Result<Update> update = update_for(request, target, *rules, service.shard().latest_time());
  if (!update) return done(update.error());
  Result<WriteRequest> write = plan_write(target.key, *std::move(update), *rules, request.options);
  if (!write) return done(write.error());
  write->return_object = request.return_value;

  auto answer = [&service, start = service.shard().loop.now(), target = std::move(target),
                 done = std::move(done)](Result<WriteResult> written) {
    service.traffic()->note_write(target.key, start, written);
    if (!written) return done(written.error());
    answer_with_value(service.shard(), target, std::move(written->object), done);
  };
  service.coordinator().write(*std::move(write), std::move(answer));
}

}  // namespace kindred
