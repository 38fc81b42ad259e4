#include "client/history_store.h"

#include <algorithm>

#include "base/text.h"
#include "client/detail/random.h"

namespace kindred::client {
namespace {

using chat::MessageId;

// How far ahead of this server's clock another's may be, without its posts being missed at the end of a window.
constexpr Duration kClockSkew = std::chrono::hours(1);
constexpr std::size_t kLongestRead = 1000;
constexpr MessageId kFirstId{0};
constexpr MessageId kLastId{UINT64_MAX};

MessageId shifted(MessageId id, int by) { return MessageId{static_cast<std::uint64_t>(id) + by}; }

// An edit or a repeated post that raced with a delete is a sibling of its tombstone.
bool is_deleted(const Fetched& message) {
  return message.siblings.empty() || std::ranges::any_of(message.siblings, &Sibling::deleted);
}

}  // namespace

static_assert(chat::kWindowPrefix == 4, "kHistoryProperties must name the same prefix");

HistoryStore::HistoryStore(Client& client, HistoryOptions options)
    : client_(client), options_(std::move(options)), ids_(options_.server_number.value_or(random_number())) {}

Result<MessageId> HistoryStore::post(const std::string& channel, std::string_view author, std::string_view text,
                                     Deadline deadline) {
  const MessageId id = next_id();
  if (Status posted = post_as(channel, id, author, text, deadline); !posted) return posted.error();
  return id;
}

MessageId HistoryStore::next_id() { return ids_.next(options_.clock(), options_.server_number ? 0 : random_number()); }

Status HistoryStore::post_as(const std::string& channel, MessageId id, std::string_view author, std::string_view text,
                             Deadline deadline) {
  const auto message = chat::new_message(id, author, text);
  if (!message) return message.error();
  return write(key_of(channel, id), *message, {}, deadline);
}

Status HistoryStore::edit(const std::string& channel, MessageId id, std::string_view text, Deadline deadline) {
  const Instant due = client_.resolve(deadline);
  const ObjectKey key = key_of(channel, id);
  const auto fetched = read(key, due);
  if (!fetched) return fetched.error();
  auto message = merge_fetched(chat::kMessageFormat, key, *fetched, options_.limits);
  if (!message) return message.error();
  if (is_deleted(*fetched) || message->member("author").empty()) {
    return Error{ErrorCode::not_found,
                 "channel " + quote(channel) + " has no message " + std::to_string(static_cast<std::uint64_t>(id))};
  }
  if (Status edited = chat::edit_message(*message, text, options_.clock()); !edited) return edited;
  return write(key, *message, fetched->context, due);
}

Status HistoryStore::remove(const std::string& channel, MessageId id, Deadline deadline) {
  const Instant due = client_.resolve(deadline);
  const ObjectKey key = key_of(channel, id);
  auto fetched = read(key, due);
  if (fetched && fetched->context.empty()) {
    // The owners that answered may have missed the post. A delete needs a context, so it gets an empty
    // document to cover, which no page shows.
    if (Status stored = write(key, {}, {}, due); !stored) return stored;
    fetched = client_.get({.key = key, .keep_siblings = true}, due);
  }
  if (!fetched) return fetched.error();
  return client_.remove({.key = key, .context = fetched->context, .keep_siblings = true}, due);
}

Result<HistoryStore::Page> HistoryStore::latest(const std::string& channel, std::size_t count, Deadline deadline) {
  return walk(channel, {chat::last_in_window(chat::first_id_at(options_.clock() + kClockSkew)), true, count}, deadline);
}

Result<HistoryStore::Page> HistoryStore::before(const std::string& channel, MessageId id, std::size_t count,
                                                Deadline deadline) {
  if (id == kFirstId) return Page{};
  return walk(channel, {shifted(id, -1), true, count}, deadline);
}

Result<HistoryStore::Page> HistoryStore::after(const std::string& channel, MessageId id, std::size_t count,
                                               Deadline deadline) {
  if (id == kLastId) return Page{};
  return walk(channel, {shifted(id, 1), false, count}, deadline);
}

Result<HistoryStore::Page> HistoryStore::around(const std::string& channel, MessageId id, std::size_t count,
                                                Deadline deadline) {
  const Instant due = client_.resolve(deadline);
  auto page = before(channel, id, count / 2, due);
  if (!page) return page;
  auto rest = walk(channel, {id, false, count - page->size()}, due);
  if (!rest) return rest;
  std::ranges::move(*rest, std::back_inserter(*page));
  return page;
}

// First the window that it starts in, which one set of owners answers. If that is not enough, all the other windows
// in one range, so that empty ones cost nothing however many there are.
Result<HistoryStore::Page> HistoryStore::walk(const std::string& channel, const Walk& walk, Deadline deadline) {
  const Instant due = client_.resolve(deadline);
  const MessageId edge = walk.backwards ? chat::first_in_window(walk.from) : chat::last_in_window(walk.from);
  const Range beyond{.bucket = {options_.type, channel},
                     .after = chat::key_of(edge),
                     .backwards = walk.backwards,
                     .keep_siblings = true};
  Range window = beyond;
  window.after.reset();
  window.first = chat::key_of(std::min(walk.from, edge));
  window.last = chat::key_of(std::max(walk.from, edge));

  Page page;
  for (const Range& range : {window, beyond}) {
    if (Status collected = collect(range, walk.count, page, due); !collected) return collected.error();
  }
  if (walk.backwards) std::ranges::reverse(page);
  return page;
}

Status HistoryStore::collect(Range range, std::size_t count, Page& page, Instant deadline) {
  for (bool more = true; more && page.size() < count;) {
    range.limit = static_cast<std::uint32_t>(std::min(count - page.size(), kLongestRead));
    const auto reply = client_.range(range, deadline);
    if (!reply) return reply.error();
    for (const RangeRow& row : reply->rows) {
      range.after = row.key;
      const ObjectKey key{range.bucket, row.key};
      const auto id = chat::id_in_key(row.key);
      if (!id) continue;
      if (is_deleted(row.object)) {
        // Finishes the delete, so that the loser's text leaves the disks. If this fails, the next reader tries.
        std::ignore = client_.remove({.key = key, .context = row.object.context, .keep_siblings = true}, deadline);
        continue;
      }
      const auto message = merge_fetched(chat::kMessageFormat, key, row.object, options_.limits);
      if (!message) return message.error();
      if (!message->member("author").empty()) page.push_back(chat::message_from(*id, *message));
    }
    more = reply->more && !reply->rows.empty();
  }
  return Ok{};
}

Result<Fetched> HistoryStore::read(const ObjectKey& key, Instant deadline) {
  return from_an_owner(key, client_.get({.key = key, .keep_siblings = true}, deadline));
}

Status HistoryStore::write(ObjectKey key, const chat::Document& message, std::string context, Deadline deadline) {
  auto request = store_of(chat::kMessageFormat, std::move(key), message, std::move(context), options_.limits);
  if (!request) return request.error();
  request->keep_tombstones = true;
  return client_.put(*std::move(request), deadline);
}

ObjectKey HistoryStore::key_of(const std::string& channel, MessageId id) const {
  return {{options_.type, channel}, chat::key_of(id)};
}

}  // namespace kindred::client
