#include "chat/snowflake.h"

#include <algorithm>
#include <charconv>

#include "chat/digits.h"

namespace kindred::chat {
namespace {

using std::chrono::milliseconds;

constexpr WallTime kEpoch = std::chrono::sys_days(std::chrono::year(2015) / 1 / 1);
constexpr int kSequenceBits = 12;
constexpr int kTimeShift = 22;
constexpr std::uint64_t kSequenceCount = 1 << kSequenceBits;
constexpr std::uint64_t kIdsPerWindow = std::uint64_t{milliseconds(std::chrono::days(10)).count()} << kTimeShift;
constexpr std::size_t kIdDigits = 20;

std::uint64_t number(MessageId id) { return static_cast<std::uint64_t>(id); }

std::uint64_t millis_at(WallTime time) {
  return std::clamp<std::int64_t>(std::chrono::floor<milliseconds>(time - kEpoch).count(), 0, UINT64_MAX >> kTimeShift);
}

}  // namespace

WallTime time_of(MessageId id) { return kEpoch + milliseconds(number(id) >> kTimeShift); }

MessageId first_id_at(WallTime time) { return MessageId{millis_at(time) << kTimeShift}; }

MessageId IdMaker::next(WallTime now, std::uint32_t entropy) {
  const std::uint64_t fresh = millis_at(now) << kSequenceBits | entropy % kSequenceCount;
  std::uint64_t last = last_.load();
  std::uint64_t taken = 0;
  do {
    taken = std::max(fresh, last + 1);
  } while (!last_.compare_exchange_weak(last, taken));
  return MessageId{taken >> kSequenceBits << kTimeShift | maker_ << kSequenceBits | taken % kSequenceCount};
}

std::string key_of(MessageId id) {
  return zero_padded(number(id) / kIdsPerWindow, kWindowPrefix) + "-" + zero_padded(number(id), kIdDigits);
}

std::optional<MessageId> id_in_key(std::string_view key) {
  std::uint64_t id = 0;
  const std::string_view digits = key.substr(std::min(key.size(), kWindowPrefix + 1));
  std::from_chars(digits.data(), digits.data() + digits.size(), id);
  if (key_of(MessageId{id}) != key) return std::nullopt;
  return MessageId{id};
}

MessageId first_in_window(MessageId id) { return MessageId{number(id) - number(id) % kIdsPerWindow}; }

MessageId last_in_window(MessageId id) {
  const std::uint64_t first = number(first_in_window(id));
  return MessageId{first + std::min(kIdsPerWindow - 1, UINT64_MAX - first)};
}

}  // namespace kindred::chat
