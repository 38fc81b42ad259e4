#include "client/stored_message.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace kindred::client {

using chat::Document;

bool is_deleted(const Fetched& message) {
  return message.siblings.empty() || std::ranges::any_of(message.siblings, &Sibling::is_deleted);
}

bool StoredMessage::State::was_deleted() const {
  return !record.siblings.empty() || (!message.context.empty() && is_deleted(message));
}

StoredMessage::StoredMessage(KeyValue& cluster, const HistoryOptions& options, const BucketId& channel,
                             chat::MessageId id)
    : cluster_(cluster),
      options_(options),
      id_(id),
      key_{channel, chat::key_of(id)},
      record_key_{channel, chat::key_of_delete(id)} {}

Status StoredMessage::add(const Document& message, Instant deadline) { return write(message, {}, deadline); }

Status StoredMessage::add_once(const Document& message, Instant deadline) {
  auto state = read(deadline);
  if (!state) return state.error();
  if (!state->was_deleted() && state->message.siblings.empty()) {
    Status written = write(message, {}, halfway_to(deadline), true);
    // Too few owners are up to choose between posts that race. If there is another, readers show both.
    if (!written && is_transient(written.error())) return add(message, deadline);
    if (written || written.error().code != ErrorCode::precondition_failed) return written;
    if (state = read(deadline); !state) return state.error();
  }
  return repeat(*state, message, deadline);
}

Status StoredMessage::edit(std::string_view text, Instant deadline) {
  auto state = read(deadline);
  if (!state) return state.error();
  auto& [posts, damage] = state->posts;
  if (state->was_deleted() || posts.empty() || posts.front().member("author").empty()) {
    return damage.value_or(failure(ErrorCode::not_found, "no message"));
  }
  if (posts.size() > 1)
    return failure(ErrorCode::conflict, "several messages with the id", "; they can only be deleted");
  Document& message = posts.front();
  const WallTime now = time_for_store(cluster_, options_.clock, halfway_to(deadline)).latest;
  if (message.member("text") == text) {
    // It would get no stamp, and so would not hold against an edit that the owners who answered have missed.
    const auto fresh = cluster_.get({.key = key_, .keep_siblings = true, .majority = true}, deadline);
    if (!fresh) return fresh.error();
    auto versions = read_siblings(chat::kMessageFormat, key_, *fresh, options_.limits, {});
    if (!versions) return versions.error();
    for (Document& version : versions->documents) chat::merge_into(chat::kMessageFormat, message, std::move(version));
  }
  if (Status edited = chat::edit_message(message, text, now); !edited) return edited;
  return write(message, damage ? "" : state->message.context, deadline);
}

Status StoredMessage::remove(Instant deadline) {
  const auto state = read(deadline);
  if (!state) return state.error();
  if (Status recorded = record_delete(*state, deadline); !recorded) return recorded;
  std::string context = state->message.context;
  if (context.empty()) {
    // The owners that answered may have missed the post. A delete needs a context, so it gets an empty
    // document to cover, which no page shows.
    if (Status stored = add({}, deadline); !stored) return stored;
    const auto fetched = cluster_.get({.key = key_, .keep_siblings = true}, deadline);
    if (!fetched) return fetched.error();
    context = fetched->context;
  }
  return cluster_.remove({.key = key_, .context = std::move(context), .keep_siblings = true}, deadline);
}

Result<StoredMessage::State> StoredMessage::read(Instant deadline) {
  const std::array reads = {Get{.key = key_, .keep_siblings = true}, Get{.key = record_key_, .keep_siblings = true}};
  std::vector<Result<Fetched>> answers = cluster_.get(reads, deadline);
  std::vector<ReadSiblings> documents;
  for (std::size_t i = 0; i < reads.size(); ++i) {
    const ObjectKey& key = reads.at(i).key;
    answers[i] = from_an_owner(key, std::move(answers[i]));
    if (!answers[i]) return answers[i].error();
    auto siblings = read_siblings(chat::kMessageFormat, key, *answers[i], options_.limits, options_.on_damage);
    if (!siblings) return siblings.error();
    documents.push_back(*std::move(siblings));
  }
  return State{*std::move(answers[0]), *std::move(answers[1]), std::move(documents[0]), std::move(documents[1])};
}

// The id has been used, by this post or by another.
Status StoredMessage::repeat(const State& state, const Document& message, Instant deadline) {
  const bool deleted = state.was_deleted();
  const std::vector<Document>& earlier = deleted ? state.deleted_posts.documents : state.posts.documents;
  const auto same = std::ranges::find_if(earlier, [&](const auto& post) { return may_be_same_post(post, message); });
  if (same == earlier.end() && !earlier.empty()) {
    return failure(ErrorCode::conflict, deleted ? "deleted another message with the id" : "another message with the id",
                   "; give each message an id of its own");
  }
  // A delete that was made by other means has no record yet.
  if (deleted) return state.record.siblings.empty() ? record_delete(state, deadline) : Ok{};
  if (earlier.size() != 1 || state.posts.damage) return add(message, deadline);

  // What was read may be an earlier try that reached too few nodes.
  Document both = *same;
  both.merge(message);
  return write(both, state.message.context, deadline);
}

Status StoredMessage::record_delete(const State& state, Instant deadline) {
  const std::vector<Document>& known =
      state.record.siblings.empty() ? state.posts.documents : state.deleted_posts.documents;
  const WallTime now = time_for_store(cluster_, options_.clock, halfway_to(deadline)).latest;
  const Document record = chat::record_of_delete(known.size() == 1 ? known.front() : Document{}, now);
  auto request = store_of(chat::kMessageFormat, record_key_, record, state.record.context, options_.limits);
  if (!request) return request.error();
  request->ttl = std::chrono::seconds(0);  // For ever, even in a channel whose messages expire.
  return cluster_.put(*std::move(request), deadline);
}

Status StoredMessage::write(const Document& message, std::string context, Instant deadline, bool if_absent) {
  auto request = store_of(chat::kMessageFormat, key_, message, std::move(context), options_.limits);
  if (!request) return request.error();
  request->keep_tombstones = true;
  request->if_absent = if_absent;
  return cluster_.put(*std::move(request), deadline);
}

Error StoredMessage::failure(ErrorCode code, std::string_view before_id, std::string_view after_id) const {
  return {code, "channel " + quote(key_.bucket.name) + " has " + std::string(before_id) + " " +
                    std::to_string(static_cast<std::uint64_t>(id_)) + std::string(after_id)};
}

}  // namespace kindred::client
