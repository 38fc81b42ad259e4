#include "client/history_store.h"

#include <algorithm>

#include "client/detail/random.h"
#include "client/stored_message.h"

namespace kindred::client {
namespace {

using chat::MessageId;

// So that posts at the very start of a window are not missed by a server whose time is a little behind.
constexpr Duration kClockSkew = std::chrono::minutes(2);

// How long a channel is trusted to have no ids in windows that have not begun, once that has been seen.
constexpr Duration kFutureCheckInterval = std::chrono::minutes(1);
constexpr std::size_t kLongestRead = 1000;
constexpr MessageId kFirstId{0};
constexpr MessageId kLastId{UINT64_MAX};

MessageId shifted(MessageId id, int by) { return MessageId{static_cast<std::uint64_t>(id) + by}; }

}  // namespace

static_assert(chat::kWindowPrefix == 4, "kHistoryProperties must name the same prefix");

HistoryStore::HistoryStore(KeyValue& cluster, HistoryOptions options)
    : cluster_(cluster), options_(std::move(options)), ids_(options_.server_number.value_or(random_number())) {}

Result<MessageId> HistoryStore::post(const std::string& channel, std::string_view author, std::string_view text,
                                     Deadline deadline) {
  const Instant due = cluster_.resolve(deadline);
  const MessageId id = next_id(halfway_to(due));
  const auto message = chat::new_message(id, author, text);
  if (!message) return message.error();
  if (Status posted = stored(channel, id).add(*message, due); !posted) return posted.error();
  return id;
}

MessageId HistoryStore::next_id(Deadline deadline) {
  return ids_.next(now(cluster_.resolve(deadline)), options_.server_number ? 0 : random_number());
}

Status HistoryStore::post_as(const std::string& channel, MessageId id, std::string_view author, std::string_view text,
                             Deadline deadline) {
  const auto message = chat::new_message(id, author, text);
  if (!message) return message.error();
  return stored(channel, id).add_once(*message, cluster_.resolve(deadline));
}

Status HistoryStore::edit(const std::string& channel, MessageId id, std::string_view text, Deadline deadline) {
  return stored(channel, id).edit(text, cluster_.resolve(deadline));
}

Status HistoryStore::remove(const std::string& channel, MessageId id, Deadline deadline) {
  return stored(channel, id).remove(cluster_.resolve(deadline));
}

Result<HistoryStore::Page> HistoryStore::latest(const std::string& channel, std::size_t count, Deadline deadline) {
  const Instant due = cluster_.resolve(deadline);
  const MessageId end = chat::last_in_window(chat::first_id_at(now(halfway_to(due)) + kClockSkew));
  return walk(channel, {may_have_ids_after(channel, end, halfway_to(due)) ? kLastId : end, true, count}, due);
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
  const Instant due = cluster_.resolve(deadline);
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
  const Instant due = cluster_.resolve(deadline);
  const MessageId edge = walk.backwards ? chat::first_in_window(walk.from) : chat::last_in_window(walk.from);
  const Range beyond{.bucket = {options_.type, channel},
                     .last = chat::key_of(kLastId),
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
    const auto reply = cluster_.range(range, deadline);
    if (!reply) return reply.error();
    for (const RangeRow& row : reply->rows) {
      range.after = row.key;
      const ObjectKey key{range.bucket, row.key};
      const auto id = chat::id_in_key(row.key);
      if (!id || page.size() >= count) continue;
      if (is_deleted(row.object)) {
        // Finishes the delete, so that the loser's text leaves the disks. If this fails, the next reader tries.
        std::ignore = cluster_.remove({.key = key, .context = row.object.context, .keep_siblings = true}, deadline);
        continue;
      }
      const auto read = read_siblings(chat::kMessageFormat, key, row.object, options_.limits, options_.on_damage);
      if (!read) return read.error();
      for (const chat::Document& post : read->documents) {
        if (!post.member("author").empty()) page.push_back(chat::message_from(*id, post));
      }
    }
    more = reply->more && !reply->rows.empty();
  }
  return Ok{};
}

// Looking takes a range read that asks every node, so a channel that has none is left alone for a while.
bool HistoryStore::may_have_ids_after(const std::string& channel, MessageId id, Instant deadline) {
  {
    const std::lock_guard lock(mutex_);
    if (from_now() >= checks_lapse_) {
      checked_channels_.clear();
      checks_lapse_ = from_now(kFutureCheckInterval);
    }
    if (checked_channels_.contains(channel)) return false;
  }
  const auto later = cluster_.range(
      {.bucket = {options_.type, channel}, .last = chat::key_of(kLastId), .after = chat::key_of(id), .limit = 1},
      deadline);
  if (later && !later->rows.empty()) return true;
  const std::lock_guard lock(mutex_);
  checked_channels_.insert(channel);
  return false;
}

StoredMessage HistoryStore::stored(const std::string& channel, MessageId id) const {
  return {cluster_, options_, {options_.type, channel}, id};
}

WallTime HistoryStore::now(Instant deadline) const { return time_for_store(cluster_, options_.clock, deadline).latest; }

}  // namespace kindred::client
