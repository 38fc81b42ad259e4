#include "chat/store/stored_message.h"

#include <algorithm>

#include "base/text.h"

namespace kindred::chat {

bool is_deleted(const Fetched& message) {
  return message.siblings.empty() || std::ranges::any_of(message.siblings, &Sibling::is_deleted);
}

bool StoredMessage::State::was_deleted() const {
  return !record.siblings.empty() || (!message.context.empty() && is_deleted(message));
}

StoredMessage::StoredMessage(KeyValue& cluster, const HistoryOptions& options, const BucketId& channel, MessageId id)
    : cluster_(cluster),
      options_(options),
      id_(id),
      key_{channel, key_of(id)},
      record_key_{channel, key_of_delete(id)} {}

Async<Ok> StoredMessage::add(const Document& message, Instant deadline) { return write(message, {}, deadline); }

Async<Ok> StoredMessage::add_once(const Document& message, Instant deadline) {
  State state = co_await read(deadline);
  if (!state.was_deleted() && state.message.siblings.empty()) {
    const Status written = co_await attempt(write(message, "", cluster_.halfway_to(deadline), true));
    // Too few owners are up to choose between posts that race. If there is another, readers show both.
    if (!written && is_transient(written.error())) co_return co_await add(message, deadline);
    if (written || written.error().code != ErrorCode::precondition_failed) co_return written;
    state = co_await read(deadline);
  }
  co_return co_await repeat(state, message, deadline);
}

Async<Ok> StoredMessage::edit(std::string_view text, Instant deadline) {
  State state = co_await read(deadline);
  std::vector<Document>& posts = state.posts.documents;
  if (state.was_deleted() || posts.empty() || posts.front().member("author").empty()) {
    co_return state.posts.damage.value_or(failure(ErrorCode::not_found, "no message"));
  }
  if (posts.size() > 1) {
    co_return failure(ErrorCode::conflict, "several messages with the id", "; they can only be deleted");
  }
  Document& message = posts.front();
  const ClusterTime time = co_await cluster_.time(cluster_.halfway_to(deadline));
  if (message.member("text") == text) {
    // It would get no stamp, and so would not hold against an edit that the owners who answered have missed.
    const Get from_majority{.key = key_, .keep_siblings = true, .majority = true};
    const Fetched fresh = co_await cluster_.get(from_majority, deadline);
    auto versions = read_siblings(kMessageFormat, key_, fresh, options_.limits, {});
    if (!versions) co_return versions.error();
    for (Document& version : versions->documents) merge_into(kMessageFormat, message, std::move(version));
  }
  co_await edit_message(message, text, time.latest);
  if (state.posts.damage) state.message.context.clear();
  co_return co_await write(message, state.message.context, deadline);
}

Async<Ok> StoredMessage::remove(Instant deadline) {
  const State state = co_await read(deadline);
  co_await record_delete(state, deadline);
  Remove removal{.key = key_, .context = state.message.context, .keep_siblings = true};
  if (removal.context.empty()) {
    // The owners that answered may have missed the post. A delete needs a context, so it gets an empty
    // document to cover, which no page shows.
    const Document empty;
    co_await add(empty, deadline);
    const Get again{.key = key_, .keep_siblings = true};
    const Fetched fetched = co_await cluster_.get(again, deadline);
    removal.context = fetched.context;
  }
  co_return co_await cluster_.remove(std::move(removal), deadline);
}

Async<StoredMessage::State> StoredMessage::read(Instant deadline) {
  std::vector<Get> reads;
  for (const ObjectKey* key : {&key_, &record_key_}) reads.push_back({.key = *key, .keep_siblings = true});
  std::vector<Result<Fetched>> answers = co_await cluster_.get_all(reads, deadline);
  std::vector<ReadSiblings> documents;
  for (std::size_t i = 0; i < reads.size(); ++i) {
    const ObjectKey& key = reads[i].key;
    answers[i] = from_an_owner(key, std::move(answers[i]));
    if (!answers[i]) co_return answers[i].error();
    auto siblings = read_siblings(kMessageFormat, key, *answers[i], options_.limits, options_.on_damage);
    if (!siblings) co_return siblings.error();
    documents.push_back(*std::move(siblings));
  }
  State state{*std::move(answers[0]), *std::move(answers[1]), std::move(documents[0]), std::move(documents[1])};
  co_return std::move(state);
}

// The id has been used, by this post or by another.
Async<Ok> StoredMessage::repeat(const State& state, const Document& message, Instant deadline) {
  const bool deleted = state.was_deleted();
  const std::vector<Document>& earlier = deleted ? state.deleted_posts.documents : state.posts.documents;
  const auto same = std::ranges::find_if(earlier, [&](const auto& post) { return may_be_same_post(post, message); });
  if (same == earlier.end() && !earlier.empty()) {
    return ready<Ok>(failure(ErrorCode::conflict,
                             deleted ? "deleted another message with the id" : "another message with the id",
                             "; give each message an id of its own"));
  }
  // A delete that was made by other means has no record yet.
  if (deleted) return state.record.siblings.empty() ? record_delete(state, deadline) : ready<Ok>(Ok{});
  if (earlier.size() != 1 || state.posts.damage) return add(message, deadline);

  // What was read may be an earlier try that reached too few nodes.
  Document both = *same;
  both.merge(message);
  return write(both, state.message.context, deadline);
}

Async<Ok> StoredMessage::record_delete(const State& state, Instant deadline) {
  const std::vector<Document>& known =
      state.record.siblings.empty() ? state.posts.documents : state.deleted_posts.documents;
  const ClusterTime time = co_await cluster_.time(cluster_.halfway_to(deadline));
  const Document record = record_of_delete(known.size() == 1 ? known.front() : Document{}, time.latest);
  Store request = co_await store_of(kMessageFormat, record_key_, record, state.record.context, options_.limits);
  request.ttl = std::chrono::seconds(0);  // For ever, even in a channel whose messages expire.
  co_return co_await cluster_.put(std::move(request), deadline);
}

Async<Ok> StoredMessage::write(const Document& message, std::string context, Instant deadline, bool if_absent) {
  auto request = store_of(kMessageFormat, key_, message, std::move(context), options_.limits);
  if (!request) return ready<Ok>(request.error());
  request->keep_tombstones = true;
  request->if_absent = if_absent;
  return cluster_.put(*std::move(request), deadline);
}

Error StoredMessage::failure(ErrorCode code, std::string_view before_id, std::string_view after_id) const {
  return {code, "channel " + quote(key_.bucket.name) + " has " + std::string(before_id) + " " +
                    std::to_string(static_cast<std::uint64_t>(id_)) + std::string(after_id)};
}

}  // namespace kindred::chat
