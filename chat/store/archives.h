#pragma once

#include <span>

#include "chat/archive.h"
#include "chat/store/documents.h"

namespace kindred::chat {

// The most messages in one page or one append. Either also holds at most about 4 MiB of stanzas.
inline constexpr std::size_t kMostArchivedAtOnce = 1000;
inline constexpr std::size_t kMostArchivedBytesAtOnce = std::size_t{4} << 20;

struct ArchiveReceipt {
  std::string id;
  WallTime time;  // The first try's, if the append was a repeat.

  bool operator==(const ArchiveReceipt&) const = default;
};

struct ArchiveQuery {
  // These choose the messages, and so decide the total. A bare JID covers all its resources, and case does not matter.
  std::string with;
  std::optional<WallTime> start;  // Both are included.
  std::optional<WallTime> end;

  // These choose the page: the first messages after an id, the last before one, or with `latest` the last of all. With
  // both ids it is the first between them, unless `latest`.
  std::string after;
  std::string before;
  bool latest = false;
  std::size_t limit = 50;  // 0 gives only the total.
};

struct ArchivePage {
  std::vector<ArchivedMessage> messages;  // Oldest first.
  std::uint64_t total = 0;
  bool complete = true;  // No more lie in the direction of paging.
};

// A message goes if either says so.
struct ArchiveTrim {
  std::optional<WallTime> before;
  std::optional<std::uint64_t> keep;  // This many of the newest. 0 empties the archive.
};

struct Trimmed {
  std::uint64_t removed = 0;  // They are in no page or total any more.
  bool erased = true;         // False if time ran out before all their keys were deleted. The next trim goes on.
};

// The message archives of XEP-0313, one for each player. Thread-safe. A page and its total take the same few reads
// whatever the archive's size. Pages leave out what is older than the bucket's `retention`.
class Archives {
 public:
  Archives(KeyValue& cluster, BucketId bucket, StoreOptions options = {});

  // With an id it is safe to repeat, also through a node that is cut off. ErrorCode::conflict if the id is another
  // message's, or if the message's time lies in a part that has been trimmed.
  Async<ArchiveReceipt> append(const std::string& player, const ArchivedMessage& message, Instant deadline);

  // If one is refused, none is stored. Those with equal times keep their order.
  Async<std::vector<ArchiveReceipt>> append_all(const std::string& player, std::span<const ArchivedMessage> messages,
                                                Instant deadline);

  // ErrorCode::not_found if `after` or `before` is not in the archive.
  Async<ArchivePage> page(const std::string& player, const ArchiveQuery& query, Instant deadline);

  // It needs a majority of the owners. What it removes never comes back.
  Async<Trimmed> trim(const std::string& player, const ArchiveTrim& trim, Instant deadline);

  // As a trim by age, but it writes nothing unless the archive has something that old.
  Async<Trimmed> expire(const std::string& player, WallTime before, Instant deadline);

  [[nodiscard]] Documents& documents() { return heads_; }

 private:
  Documents heads_;
};

}  // namespace kindred::chat
