#include "delivery/job.h"

#include <fmt/core.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace kindred::delivery {
namespace {

constexpr std::uint64_t kPlaceMask = kMostJobsInBatch - 1;
constexpr std::size_t kDigitsInHalf = 16;

bool read_half(std::string_view digits, std::uint64_t& half) {
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), half, 16);
  return error == std::errc() && end == digits.data() + digits.size();
}

}  // namespace

std::string JobId::text() const { return fmt::format("{:016x}{:016x}", high, low); }

Result<JobId> JobId::parse(std::string_view text) {
  JobId id;
  if (text.size() == 2 * kDigitsInHalf && read_half(text.substr(0, kDigitsInHalf), id.high) &&
      read_half(text.substr(kDigitsInHalf), id.low)) {
    return id;
  }
  return Error{ErrorCode::invalid, quote(text) + " is no job id; one has 32 hexadecimal digits"};
}

JobId JobId::of_key(std::uint64_t salt, std::string_view source, std::string_view key) {
  const std::string text = fmt::format("{} {} {}{}", salt, source.size(), source, key);
  std::array<unsigned char, 16> hash{};
  crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(text.data()), text.size(),
                     nullptr, 0);
  JobId id;
  for (std::size_t index = 0; index < 8; ++index) {
    id.high = id.high << 8 | hash[index];
    id.low = id.low << 8 | hash[8 + index];
  }
  return id;
}

BatchId make_batch_id(WallTime now, std::uint64_t random) {
  return {static_cast<std::uint64_t>(now.time_since_epoch().count()), random & ~kPlaceMask};
}

JobId id_in_batch(BatchId batch, std::size_t place) { return {batch.high, batch.low | place}; }

BatchId batch_of(JobId job) { return {job.high, job.low & ~kPlaceMask}; }

std::size_t Job::size() const {
  return sizeof(Job) + source.size() + content_type.size() + content_encoding.size() + payload.size();
}

std::string_view name_of(JobState state) {
  constexpr std::array kNames{"waiting", "executing", "awaiting_retry", "succeeded", "discarded", "archived"};
  const auto index = static_cast<std::size_t>(state);
  return index < kNames.size() ? kNames[index] : "unknown";
}

bool is_final(JobState state) { return state >= JobState::succeeded; }

bool is_given_up(JobState state) { return state == JobState::discarded || state == JobState::archived; }

JobState state_after(std::uint32_t status) {
  // Bad Request, Gone, Content Too Large, Unsupported Media Type and Unprocessable Content.
  constexpr std::array<std::uint32_t, 5> kRefusals{400, 410, 413, 415, 422};
  if (status / 100 == 2) return JobState::succeeded;
  return std::ranges::count(kRefusals, status) > 0 ? JobState::discarded : JobState::awaiting_retry;
}

void Trail::merge(Trail other) {
  if (source.empty()) source = std::move(other.source);
  std::move(other.events.begin(), other.events.end(), std::back_inserter(events));
  std::sort(events.begin(), events.end());
  events.erase(std::unique(events.begin(), events.end()), events.end());
  if (events.size() <= kMostEvents) return;
  const auto is_retry = [](const Event& event) { return !is_final(event.state); };
  const auto tail = events.end() - kMostEvents / 2;
  events.erase(std::remove_if(events.begin() + kMostEvents / 2, tail, is_retry), tail);
}

JobState Trail::state() const {
  if (std::ranges::count(events, JobState::succeeded, &Event::state) > 0) return JobState::succeeded;
  for (auto event = events.rbegin(); event != events.rend() && event->state != JobState::waiting; ++event) {
    if (event->state == JobState::discarded) return JobState::discarded;
  }
  return events.empty() ? JobState::waiting : events.back().state;
}

std::uint32_t Trail::attempts() const {
  std::uint32_t most = 0;
  for (const Event& event : events) most = std::max(most, event.attempt);
  return most;
}

}  // namespace kindred::delivery
