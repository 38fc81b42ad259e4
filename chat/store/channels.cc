#include "chat/store/channels.h"

#include <algorithm>

#include "chat/store/stored_message.h"

namespace kindred::chat {
namespace {

// So that posts at the very start of a window are not missed by a server whose time is a little behind.
constexpr Duration kClockSkew = std::chrono::minutes(2);

// How long a channel is trusted to have no ids in windows that have not begun, once that has been seen.
constexpr Duration kFutureCheckInterval = std::chrono::minutes(1);
constexpr std::size_t kMostChannelsChecked = 100'000;
constexpr std::size_t kLongestRead = 1000;
constexpr MessageId kFirstId{0};
constexpr MessageId kLastId{UINT64_MAX};

MessageId shifted(MessageId id, int by) { return MessageId{static_cast<std::uint64_t>(id) + by}; }

}  // namespace

static_assert(kWindowPrefix == 4, "kHistoryProperties must name the same prefix");

bool ChannelMemory::was_checked(const BucketId& channel, Instant now) {
  const std::lock_guard lock(mutex_);
  if (now >= checks_lapse_ || checked_.size() > kMostChannelsChecked) {
    checked_.clear();
    checks_lapse_ = now + kFutureCheckInterval;
  }
  return checked_.contains(channel);
}

void ChannelMemory::note_checked(const BucketId& channel) {
  const std::lock_guard lock(mutex_);
  checked_.insert(channel);
}

Channels::Channels(KeyValue& cluster, ChannelMemory& memory, HistoryOptions options)
    : cluster_(cluster), memory_(memory), options_(std::move(options)) {}

Async<MessageId> Channels::post(const std::string& channel, std::string_view author, std::string_view text,
                                Instant deadline) {
  const MessageId id = co_await next_id(cluster_.halfway_to(deadline));
  const Document message = co_await new_message(id, author, text);
  StoredMessage keys = stored(channel, id);
  co_await keys.add(message, deadline);
  co_return id;
}

Async<MessageId> Channels::next_id(Instant deadline) {
  const ClusterTime time = co_await cluster_.time(deadline);
  co_return memory_.ids().next(time.latest, options_.server_number ? 0 : cluster_.random());
}

Async<Ok> Channels::post_as(const std::string& channel, MessageId id, std::string_view author, std::string_view text,
                            Instant deadline) {
  const Document message = co_await new_message(id, author, text);
  StoredMessage keys = stored(channel, id);
  co_return co_await keys.add_once(message, deadline);
}

Async<Ok> Channels::edit(const std::string& channel, MessageId id, std::string_view text, Instant deadline) {
  StoredMessage keys = stored(channel, id);
  co_return co_await keys.edit(text, deadline);
}

Async<Ok> Channels::remove(const std::string& channel, MessageId id, Instant deadline) {
  StoredMessage keys = stored(channel, id);
  co_return co_await keys.remove(deadline);
}

Async<Channels::Page> Channels::latest(const std::string& channel, std::size_t count, Instant deadline) {
  const ClusterTime time = co_await cluster_.time(cluster_.halfway_to(deadline));
  const MessageId end = last_in_window(first_id_at(time.latest + kClockSkew));
  const bool has_later = co_await may_have_ids_after(channel, end, cluster_.halfway_to(deadline));
  const Walk back{has_later ? kLastId : end, true, count};
  co_return co_await walk(channel, back, deadline);
}

Async<Channels::Page> Channels::before(const std::string& channel, MessageId id, std::size_t count, Instant deadline) {
  if (id == kFirstId) return ready<Page>(Page{});
  return walk(channel, {shifted(id, -1), true, count}, deadline);
}

Async<Channels::Page> Channels::after(const std::string& channel, MessageId id, std::size_t count, Instant deadline) {
  if (id == kLastId) return ready<Page>(Page{});
  return walk(channel, {shifted(id, 1), false, count}, deadline);
}

Async<Channels::Page> Channels::around(const std::string& channel, MessageId id, std::size_t count, Instant deadline) {
  Page page = co_await before(channel, id, count / 2, deadline);
  const Walk onwards{id, false, count - std::min(count, page.size())};
  Page rest = co_await walk(channel, onwards, deadline);
  std::ranges::move(rest, std::back_inserter(page));
  co_return std::move(page);
}

// First the window that it starts in, which one set of owners answers. If that is not enough, all the other windows
// in one range, so that empty ones cost nothing however many there are.
Async<Channels::Page> Channels::walk(const std::string& channel, Walk walk, Instant deadline) {
  const MessageId edge = walk.backwards ? first_in_window(walk.from) : last_in_window(walk.from);
  const Range beyond{.bucket = {options_.type, channel},
                     .last = key_of(kLastId),
                     .after = key_of(edge),
                     .backwards = walk.backwards,
                     .keep_siblings = true};
  Range window = beyond;
  window.after.reset();
  window.first = key_of(std::min(walk.from, edge));
  window.last = key_of(std::max(walk.from, edge));

  Page page;
  co_await collect(window, walk.count, page, deadline);
  co_await collect(beyond, walk.count, page, deadline);
  if (walk.backwards) std::ranges::reverse(page);
  co_return std::move(page);
}

Async<Ok> Channels::collect(Range range, std::size_t count, Page& page, Instant deadline) {
  std::size_t bytes = 0;
  for (const Message& message : page) bytes += message.text.size();
  for (bool more = true; more && page.size() < count;) {
    range.limit = static_cast<std::uint32_t>(std::min(count - page.size(), kLongestRead));
    const RangePage reply = co_await cluster_.range(range, deadline);
    for (const RangeRow& row : reply.rows) {
      range.after = row.key;
      const ObjectKey key{range.bucket, row.key};
      const auto id = id_in_key(row.key);
      if (!id || page.size() >= count) continue;
      if (is_deleted(row.object)) {
        // Finishes the delete, so that the loser's text leaves the disks. If this fails, the next reader tries.
        const Remove loser{.key = key, .context = row.object.context, .keep_siblings = true};
        std::ignore = co_await attempt(cluster_.remove(loser, deadline));
        continue;
      }
      const auto read = read_siblings(kMessageFormat, key, row.object, options_.limits, options_.on_damage);
      if (!read) co_return read.error();
      for (const Document& post : read->documents) {
        if (!post.member("author").empty()) bytes += page.emplace_back(message_from(*id, post)).text.size();
      }
      if (bytes > options_.most_page_bytes && page.size() > 1) {
        co_return Error{ErrorCode::too_large, "these messages are too large for one page; ask for fewer with limit"};
      }
    }
    more = reply.more && !reply.rows.empty();
  }
  co_return Ok{};
}

// Looking takes a range read that asks every node, so a channel that has none is left alone for a while.
Async<bool> Channels::may_have_ids_after(const std::string& channel, MessageId id, Instant deadline) {
  const Range future{.bucket = {options_.type, channel}, .last = key_of(kLastId), .after = key_of(id), .limit = 1};
  if (memory_.was_checked(future.bucket, cluster_.now())) co_return false;
  const Result<RangePage> later = co_await attempt(cluster_.range(future, deadline));
  if (later && !later->rows.empty()) co_return true;
  memory_.note_checked(future.bucket);
  co_return false;
}

StoredMessage Channels::stored(const std::string& channel, MessageId id) const {
  return {cluster_, options_, {options_.type, channel}, id};
}

}  // namespace kindred::chat
