#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace kindred::chat {

// A Snowflake id: 42 bits of milliseconds since 2015, 10 bits that name the maker, and a 12-bit sequence.
enum class MessageId : std::uint64_t {};

inline constexpr std::uint32_t kMakerCount = 1024;

[[nodiscard]] WallTime time_of(MessageId id);

// The lowest id of that millisecond, for paging by time.
[[nodiscard]] MessageId first_id_at(WallTime time);

// Makes ids that rise even if the clock goes back. Thread-safe. Makers that run at once need different numbers.
class IdMaker {
 public:
  explicit IdMaker(std::uint32_t maker) : maker_(maker % kMakerCount) {}

  // `entropy` picks where a new millisecond's sequence starts, so that makers which share a number seldom collide.
  [[nodiscard]] MessageId next(WallTime now, std::uint32_t entropy = 0);

 private:
  std::uint64_t maker_;
  std::atomic<std::uint64_t> last_ = 0;  // Milliseconds and sequence.
};

// A channel is a bucket, and a message's key is its 10-day window and its id, both in decimal of fixed width. Placing
// keys by their first kWindowPrefix bytes gives each window one set of owners.
inline constexpr std::size_t kWindowPrefix = 4;
[[nodiscard]] std::string key_of(MessageId id);
[[nodiscard]] std::optional<MessageId> id_in_key(std::string_view key);

// The key of the record that a message was deleted. It sorts after every message's, so that no page has to pass it.
[[nodiscard]] inline std::string key_of_delete(MessageId id) { return "~" + key_of(id); }

// The ends of the window that an id is in.
[[nodiscard]] MessageId first_in_window(MessageId id);
[[nodiscard]] MessageId last_in_window(MessageId id);

}  // namespace kindred::chat
