#include "node/service/objects.h"

#include "node/coordinator/coordinator.h"
#include "node/service/conditional_write.h"
#include "node/service/documents.h"
#include "node/service/lost_values.h"
#include "node/service/service.h"
#include "node/service/validation.h"
#include "proto/context.h"
#include "proto/riak/codes.h"

namespace kindred {
namespace {

Result<GetReply> answer_get(const GetRequest& request, ReadResult read, const ShardContext& shard) {
  const WallTime now = shard.earliest_time();
  GetReply reply{.partial = read.partial};
  const bool keep_siblings = request.options.keep_siblings;
  if (!request.vtag) {
    reply.object = show(request.key, std::move(read.object), keep_siblings, now);
  } else if (auto one = show_one(request.key, std::move(read.object), keep_siblings, now, *request.vtag)) {
    reply.object = *std::move(one);
  } else {
    return Error{ErrorCode::not_found, "not found"};
  }
  if (reply.object.is_lost()) return value_is_lost(*shard.view, request.key);
  if (!request.conditions.any() || !reply.object.found()) return reply;

  const Status holds = check_conditions({.must_be = request.conditions.must_be}, request.key, reply.object);
  if (!holds) return holds.error();
  const Result<bool> unchanged = is_at(request.conditions.must_not_be, request.key, reply.object);
  if (!unchanged) return unchanged.error();
  reply.unchanged = *unchanged;
  return reply;
}

// Each index entry is stored with the names of its object, so a short request could otherwise fill memory.
Status check_index_size(const ObjectKey& key, const Content& content) {
  constexpr std::size_t kMostBytes = 16 * kMiB;
  const std::size_t most = kMostBytes / (key.bucket.type.size() + key.bucket.name.size() + key.name.size());
  if (content.indexes.size() <= most) return Ok{};
  return Error{ErrorCode::too_large,
               fmt::format("cannot store {}: it has {} index entries, and names of this length leave room for {}",
                           describe(key), content.indexes.size(), most)};
}

Result<Put> put_for(Service& service, const ObjectKey& key, PutRequest& request, const BucketRules& rules) {
  ShardContext& shard = service.shard();
  if (Status prepared = prepare_content(request.content, shard.options.limits); !prepared) {
    return Error{prepared.error().code, "cannot store " + describe(key) + ": " + prepared.error().message};
  }
  if (Status fits = check_index_size(key, request.content); !fits) return fits.error();
  Result<VectorClock> context = decode_context(key, request.context);
  if (!context) return context.error();
  const bool replace_held = !request.options.keep_siblings && (context->latest.empty() || rules.last_write_wins);
  Put put{.context = *std::move(context),
          .replace_held = replace_held,
          .keep_tombstones = request.keep_tombstones,
          .document_kind = rules.document_kind};
  Draft& draft = put.drafts.emplace_back(request.deleted ? Draft{.deleted = true} : Draft{std::move(request.content)});
  if (const auto ttl = request.ttl.value_or(rules.ttl); ttl.count() > 0) draft.expires = shard.latest_time() + ttl;
  return put;
}

// For a put whose replica has lost one of the siblings that the reply is to show. Another owner may have it.
void read_back(Service& service, const ObjectKey& key, bool keep_siblings, Callback<PutReply> done) {
  auto answer = [key, done = std::move(done)](Result<GetReply> found) {
    if (found) return done(PutReply{key, std::move(found->object)});
    done(Error{ErrorCode::damaged, "the write was stored, but cannot be read back: " + found.error().message});
  };
  get_object(service, {.key = key, .options = {.keep_siblings = keep_siblings}}, std::move(answer));
}

void write_put(Service& service, ObjectKey key, Result<Put> put, PutRequest request, const BucketRules& rules,
               Callback<PutReply> done) {
  if (!put) {
    service.traffic()->note_error(key, put.error());
    return done(put.error());
  }
  Result<WriteRequest> write = plan_write(key, *std::move(put), rules, request.options);
  if (!write) return done(write.error());
  write->return_object = request.return_object;

  const bool keep_siblings = request.options.keep_siblings;
  auto answer = [&service, start = service.shard().loop.now(), keep_siblings, key = std::move(key),
                 done = std::move(done)](Result<WriteResult> written) mutable {
    service.traffic()->note_write(key, start, written);
    if (!written) return done(written.error());
    ShownObject shown = show(key, std::move(written->object), keep_siblings, service.shard().earliest_time());
    if (shown.is_lost()) return read_back(service, key, keep_siblings, std::move(done));
    done(PutReply{std::move(key), std::move(shown)});
  };
  if (!request.conditions.any() && !request.replace_all) {
    return service.coordinator().write(*std::move(write), std::move(answer));
  }

  if (write->quorum.pw > 0) request.options.pr = write->quorum.pw;
  Result<ReadRequest> read = plan_read_before_write(write->key, rules, request.options);
  if (!read) return answer(read.error());
  write_conditionally(
      service, {std::move(request.conditions), keep_siblings, *std::move(read), *std::move(write), request.replace_all},
      std::move(answer));
}

struct Deletion {
  Conditions conditions;
  bool keep_siblings = false;
  WriteRequest write;  // Of a Put of one tombstone.
  Instant start;
  Callback<DeleteReply> done;
};

void write_tombstone(Service& service, Deletion deletion, DeleteReply reply) {
  auto written = [&service, key = deletion.write.key, start = deletion.start, done = std::move(deletion.done),
                  reply](const Result<WriteResult>& write) {
    service.traffic()->note_write(key, start, write);
    write ? done(reply) : done(write.error());
  };
  service.coordinator().write(std::move(deletion.write), std::move(written));
}

void delete_what_was_read(Service& service, Deletion deletion, ReadResult read) {
  const ObjectKey& key = deletion.write.key;
  Put& put = std::get<Put>(deletion.write.mutation);
  const bool has_context = !put.context.latest.empty();
  const bool unknown = read.object.siblings.empty();
  if (read.minority && (deletion.conditions.any() || !has_context)) return deletion.done(too_few_owners_answered(key));
  if (!has_context) put.context = read.object.clock;
  const ShownObject current =
      show(key, std::move(read.object), deletion.keep_siblings, service.shard().earliest_time());
  if (Status holds = check_conditions(deletion.conditions, key, current); !holds) return deletion.done(holds.error());

  // A tombstone that was found may be on one replica only, so it is written again before the delete is confirmed.
  const DeleteReply reply{.was_missing = !current.found() && !read.minority};
  if (unknown && !has_context) return deletion.done(reply);
  write_tombstone(service, std::move(deletion), reply);
}

}  // namespace

void get_object(Service& service, GetRequest request, Callback<GetReply> done) {
  const Result<BucketRules> rules = service.rules_for(request.key);
  if (!rules) return done(rules.error());
  request.options.keep_siblings |= rules->keeps_siblings;
  Result<ReadRequest> read = plan_read(request.key, *rules, request.options);
  if (!read) return done(read.error());

  const Instant start = service.shard().loop.now();
  auto answer = [&service, start, request = std::move(request), done = std::move(done)](Result<ReadResult> found) {
    service.traffic()->note_read(request.key, start, found);
    if (!found) return done(found.error());
    done(answer_get(request, *std::move(found), service.shard()));
  };
  service.coordinator().read(*std::move(read), std::move(answer));
}

void put_object(Service& service, PutRequest request, Callback<PutReply> done) {
  ObjectKey key{std::move(request.bucket), request.key ? *std::move(request.key) : service.make_key()};
  const Result<BucketRules> rules = service.rules_for(key);
  if (!rules) return done(rules.error());
  request.options.keep_siblings |= rules->keeps_siblings;
  service.traffic()->count(Traffic::put_bytes, request.content.value.size());
  Result<Put> put = put_for(service, key, request, *rules);
  if (!put || request.deleted || rules->document_kind.empty()) {
    return write_put(service, std::move(key), std::move(put), std::move(request), *rules, std::move(done));
  }
  read_document(
      service.shard(), key, *std::move(put),
      [&service, key, request = std::move(request), rules = *rules, done = std::move(done)](Result<Put> read) mutable {
        write_put(service, std::move(key), std::move(read), std::move(request), rules, std::move(done));
      });
}

void delete_object(Service& service, DeleteRequest request, Callback<DeleteReply> done) {
  Result<BucketRules> rules = service.rules_for(request.key);
  if (!rules) return done(rules.error());
  rules->r = rules->w = request.rw && *request.rw != riak::kQuorumDefault ? *request.rw : rules->rw;
  Result<VectorClock> context = decode_context(request.key, request.context);
  if (!context) return done(context.error());
  const bool must_read = context->latest.empty() || request.report_missing || request.conditions.any();

  Put put{.context = *std::move(context), .drafts = {Draft{.deleted = true}}, .document_kind = rules->document_kind};
  Result<WriteRequest> write = plan_write(request.key, std::move(put), *rules, request.options);
  if (!write) return done(write.error());
  Result<ReadRequest> read = plan_read_before_write(std::move(request.key), *rules, request.options);
  if (!read) return done(read.error());

  Deletion deletion{std::move(request.conditions), request.options.keep_siblings || rules->keeps_siblings,
                    *std::move(write), service.shard().loop.now(), std::move(done)};
  if (!must_read) return write_tombstone(service, std::move(deletion), {});

  // One replica that missed the write must not make the delete a no-op.
  read->quorum.notfound_ok = false;
  auto proceed = [&service, deletion = std::move(deletion)](Result<ReadResult> found) mutable {
    if (found) return delete_what_was_read(service, std::move(deletion), *std::move(found));
    service.traffic()->note_write(deletion.write.key, deletion.start, found.error());
    deletion.done(found.error());
  };
  service.coordinator().read(*std::move(read), std::move(proceed));
}

}  // namespace kindred
