#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace kindred::delivery {

inline constexpr std::size_t kLargestPayload = std::size_t{1} << 20;
inline constexpr std::size_t kLongestLabel = 255;  // A source, an idempotency key or a content type.
inline constexpr std::size_t kMostJobsInBatch = 256;

// Names a job for ever, as 32 hexadecimal digits. Most are their batch's id plus their place in it, so that they lead
// to their record with no index.
struct JobId {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  [[nodiscard]] std::string text() const;
  static Result<JobId> parse(std::string_view text);

  // The same key of the same source always gives the same id.
  static JobId of_key(std::uint64_t salt, std::string_view source, std::string_view key);

  auto operator<=>(const JobId&) const = default;
};

// A time and random bits, with a last byte of zero.
using BatchId = JobId;

[[nodiscard]] BatchId make_batch_id(WallTime now, std::uint64_t random);
[[nodiscard]] JobId id_in_batch(BatchId batch, std::size_t place);

// The batch that an id was made for. The job may be in another, and then its JobLocation says so.
[[nodiscard]] BatchId batch_of(JobId job);

struct Job {
  JobId id;
  std::string source;
  std::string content_type;
  std::string content_encoding;
  std::string payload;

  [[nodiscard]] std::size_t size() const;
};

// The numbers are stored.
enum class JobState : std::uint8_t { waiting, executing, awaiting_retry, succeeded, discarded, archived };

[[nodiscard]] std::string_view name_of(JobState state);
[[nodiscard]] bool is_final(JobState state);

// Whether a job in this state has ended undelivered, and so belongs in the archive.
[[nodiscard]] bool is_given_up(JobState state);

// What an answer with this HTTP status makes of a job. Only one that finds fault with the job itself ends the retries.
// Any other, such as 401, 404 or a redirect, may come from a deploy, an expired token or a proxy.
[[nodiscard]] JobState state_after(std::uint32_t status);

struct Event {
  WallTime at;
  std::uint32_t attempt = 0;  // How many have begun.
  JobState state = JobState::waiting;
  std::uint32_t status = 0;  // Of the HTTP answer, if there was one.
  std::string problem;       // Why there was none.
  std::optional<WallTime> retry_at;

  auto operator<=>(const Event&) const = default;
};

// One job's history.
struct Trail {
  static constexpr std::size_t kMostEvents = 1000;  // Past this, the middle ones go.

  std::string source;
  std::vector<Event> events;  // In order of time.

  // The union, so that two drivers who both wrote lose nothing.
  void merge(Trail other);

  // A receiver's final answer stands, whatever another driver tried afterwards. A refusal stands until a replay.
  [[nodiscard]] JobState state() const;
  [[nodiscard]] std::uint32_t attempts() const;
};

}  // namespace kindred::delivery
