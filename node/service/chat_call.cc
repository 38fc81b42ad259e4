#include "node/service/chat_call.h"

#include "chat/envelope.h"
#include "chat/gzip.h"
#include "node/runtime/async.h"
#include "node/service/document_bucket.h"
#include "node/service/objects.h"
#include "node/service/range_read.h"
#include "node/service/service.h"
#include "proto/riak/codes.h"

namespace kindred {
namespace {

// Decoding this much takes about a millisecond.
constexpr std::size_t kMostChatBytesOnLoop = 256 * kKiB;

// Enough to fill a group commit, and few enough to leave the shard to its other clients.
constexpr std::size_t kChatWritesAtOnce = 64;

Error out_of_time() { return {ErrorCode::timeout, "the call ran out of time, and may have taken effect"}; }

// A gzip file ends with the size of only its last member.
bool may_have_several_members(std::string_view gzipped) {
  return gzipped.find("\x1f\x8b\x08", 1) != std::string_view::npos;
}

chat::Fetched as_fetched(ShownObject object, bool partial) {
  if (!object.found()) object.siblings.clear();
  return {std::move(object.siblings), std::move(object.context), partial};
}

}  // namespace

ChatCall::ChatCall(Service& service, bool may_write, std::size_t input_bytes, std::string user)
    : service_(service),
      may_write_(may_write),
      user_(std::move(user)),
      bytes_(input_bytes),
      now_(service.shard().loop.now()),
      random_(service.shard().loop.random()) {}

void ChatCall::run(Async<std::string> work, Callback<std::string> done) {
  take_step([this, work = std::move(work), done = std::move(done)]() mutable {
    std::move(work).then([this, done = std::move(done)](Result<std::string> result) mutable {
      after_step_ = [done = std::move(done), result = std::move(result)]() mutable { done(std::move(result)); };
    });
  });
}

void ChatCall::take_step(Task step) {
  ShardContext& shard = service_.shard();
  now_ = shard.loop.now();
  time_ = {shard.earliest_time(), shard.latest_time()};
  Task go_on = [self = shared_from_this()] { std::exchange(self->after_step_, nullptr)(); };
  if (bytes_ > kMostChatBytesOnLoop || size_is_in_doubt_) {
    return shard.loop.offload(Lane::compute, std::move(step), std::move(go_on));
  }
  step();
  go_on();
}

template <typename T>
Async<T> ChatCall::ask(Effect effect, Instant deadline, std::function<void(Duration, Callback<T>)> request) {
  if (effect == Effect::writes && !may_write_) {
    return ready<T>(Error{ErrorCode::forbidden, "Permission denied: this needs the grant to write"});
  }
  return Async<T>([this, deadline, request = std::move(request)](Callback<T> resume) mutable {
    after_step_ = [this, deadline, request = std::move(request), resume = std::move(resume)]() mutable {
      Callback<T> answer = [self = shared_from_this(), resume = std::move(resume)](Result<T> result) mutable {
        if (!result) self->last_failure_ = result.error();
        self->take_step(
            [resume = std::move(resume), result = std::move(result)]() mutable { resume(std::move(result)); });
      };
      const Duration left = deadline - service_.shard().loop.now();
      if (left > Duration::zero()) return request(left, std::move(answer));
      answer(out_of_time());
    };
  });
}

Status ChatCall::count_bytes(const BucketId& bucket, const std::vector<Sibling>& siblings) {
  const Result<BucketRules> rules = service_.rules_for(bucket);
  // Only a bucket with a `document_kind` has checked that its values are what they claim to be.
  const bool was_checked = rules && !rules->document_kind.empty();
  for (const Sibling& sibling : siblings) {
    if (sibling.is_deleted()) continue;
    bytes_ += std::min(chat::claimed_size(sibling.content.value), chat::DocumentLimits().max_bytes);
    size_is_in_doubt_ |= !was_checked || may_have_several_members(sibling.content.value);
  }
  if (bytes_ <= kMostChatBytesOnLoop) return Ok{};
  // Unzipped documents are far larger than the values that the read has counted.
  ReplyMemory& memory = *service_.shard().reply_memory;
  if (!memory_lease_ && memory.is_short()) {
    return Error{ErrorCode::overload, "overload: this node has no room for one more large document"};
  }
  memory_lease_ = memory.charge(bytes_);
  return Ok{};
}

void ChatCall::fetch(const chat::Get& request, Duration timeout, Callback<chat::Fetched> done) {
  RequestOptions options{.r = request.r, .keep_siblings = request.keep_siblings, .timeout = timeout};
  if (request.majority) options.pr = riak::kQuorumMajority;
  if (request.all_owners) options.r = options.pr = riak::kQuorumAll;
  auto answer = [this, bucket = request.key.bucket, done = std::move(done)](Result<GetReply> reply) {
    if (!reply) return done(reply.error());
    const Status room = count_bytes(bucket, reply->object.siblings);
    room ? done(as_fetched(std::move(reply->object), reply->partial)) : done(room.error());
  };
  get_object(service_, {.key = request.key, .options = options}, std::move(answer));
}

Async<chat::Fetched> ChatCall::get(chat::Get request, Instant deadline) {
  return ask<chat::Fetched>(Effect::reads, deadline,
                            [this, request = std::move(request)](Duration timeout, Callback<chat::Fetched> done) {
                              fetch(request, timeout, std::move(done));
                            });
}

Async<std::vector<Result<chat::Fetched>>> ChatCall::get_all(std::vector<chat::Get> requests, Instant deadline) {
  using Answers = std::vector<Result<chat::Fetched>>;
  return ask<Answers>(Effect::reads, deadline,
                      [this, all = std::move(requests)](Duration timeout, Callback<Answers> done) {
                        // All are started before gather() returns, so they may refer to the requests.
                        const auto one = [&](std::size_t index, Callback<chat::Fetched> got) {
                          fetch(all[index], timeout, std::move(got));
                        };
                        gather<chat::Fetched>(all.size(), one, std::move(done));
                      });
}

void ChatCall::write(chat::Store in, Duration timeout, Callback<Ok> done) {
  PutRequest put{
      .bucket = in.key.bucket,
      .key = std::move(in.key.name),
      .context = std::move(in.context),
      .content = std::move(in.content),
      .options = {.w = in.w, .dw = in.w, .keep_siblings = in.keep_siblings, .timeout = timeout, .user = user_},
      .ttl = in.ttl,
      .keep_tombstones = in.keep_tombstones};
  if (in.majority) put.options.pw = riak::kQuorumMajority;
  if (in.if_absent) put.conditions.must_not_be.entity_tags = {{std::string(kAnyTag)}};
  auto store = [this, put = std::move(put), done = std::move(done)](const Status& prepared) mutable {
    prepared ? put_object(service_, std::move(put), ignoring_value<PutReply>(std::move(done))) : done(prepared);
  };
  if (in.document_kind.empty()) return store(Ok{});
  prepare_document_bucket(service_, std::move(in.key.bucket), std::move(in.document_kind), std::move(store));
}

void ChatCall::write(const chat::Remove& in, Duration timeout, Callback<Ok> done) {
  const RequestOptions options{
      .w = in.w, .dw = in.w, .keep_siblings = in.keep_siblings, .timeout = timeout, .user = user_};
  delete_object(service_, {.key = in.key, .context = in.context, .options = options},
                ignoring_value<DeleteReply>(std::move(done)));
}

template <typename Request>
Async<Ok> ChatCall::write_one(Request request, Instant deadline) {
  return ask<Ok>(Effect::writes, deadline,
                 [this, in = std::move(request)](Duration timeout, Callback<Ok> done) mutable {
                   write(std::move(in), timeout, std::move(done));
                 });
}

template <typename Request>
Async<std::vector<Status>> ChatCall::write_each(std::vector<Request> requests, Instant deadline) {
  using Outcomes = std::vector<Status>;
  if (requests.empty()) return ready<Outcomes>(Outcomes());
  const auto all = std::make_shared<std::vector<Request>>(std::move(requests));
  return ask<Outcomes>(Effect::writes, deadline, [this, all, deadline](Duration, Callback<Outcomes> done) {
    const auto outcomes = std::make_shared<Outcomes>(all->size(), out_of_time());
    const auto one = [this, all, outcomes, deadline](std::size_t index, const Callback<Ok>& ended) {
      const Duration left = deadline - service_.shard().loop.now();
      if (left <= Duration::zero()) return ended(out_of_time());
      write(std::move((*all)[index]), left, [this, outcomes, index, ended](Status outcome) {
        if (!outcome) last_failure_ = outcome.error();
        (*outcomes)[index] = std::move(outcome);
        ended(Ok{});
      });
    };
    for_each_index(all->size(), kChatWritesAtOnce, one,
                   [outcomes, done = std::move(done)](const Status&) { done(std::move(*outcomes)); });
  });
}

Async<Ok> ChatCall::put(chat::Store request, Instant deadline) { return write_one(std::move(request), deadline); }

Async<Ok> ChatCall::remove(chat::Remove request, Instant deadline) { return write_one(std::move(request), deadline); }

Async<std::vector<Status>> ChatCall::put_all(std::vector<chat::Store> requests, Instant deadline) {
  return write_each(std::move(requests), deadline);
}

Async<std::vector<Status>> ChatCall::remove_all(std::vector<chat::Remove> requests, Instant deadline) {
  return write_each(std::move(requests), deadline);
}

Async<chat::RangePage> ChatCall::range(chat::Range request, Instant deadline) {
  using chat::RangePage;
  return ask<RangePage>(Effect::reads, deadline,
                        [this, in = std::move(request)](Duration timeout, Callback<RangePage> done) {
                          auto answer = [this, bucket = in.bucket, done = std::move(done)](Result<RangeReply> reply) {
                            if (!reply) return done(reply.error());
                            RangePage page{.more = reply->more, .retained_from = reply->retained_from};
                            for (Row& row : reply->rows) {
                              if (const Status room = count_bytes(bucket, row.object.siblings); !room)
                                return done(room.error());
                              page.rows.push_back({std::move(row.key), as_fetched(std::move(row.object), false)});
                            }
                            done(std::move(page));
                          };
                          read_range(service_,
                                     {.bucket = in.bucket,
                                      .first = in.first,
                                      .last = in.last,
                                      .after = in.after,
                                      .backwards = in.backwards,
                                      .limit = in.limit,
                                      .options = {.r = in.r, .keep_siblings = in.keep_siblings, .timeout = timeout}},
                                     std::move(answer));
                        });
}

Async<Ok> ChatCall::document_bucket(BucketId bucket, std::string kind, bool create, Instant deadline) {
  const auto serve = create ? create_document_bucket : check_document_bucket;
  return ask<Ok>(create ? Effect::writes : Effect::reads, deadline,
                 [this, serve, bucket = std::move(bucket), kind = std::move(kind)](Duration, Callback<Ok> done) {
                   serve(service_, bucket, kind, std::move(done));
                 });
}

}  // namespace kindred
