#include "mdc_repl/replication/status.h"

#include <algorithm>

namespace kindred::replication {

FeedFigures& FeedFigures::operator+=(const FeedFigures& other) {
  const auto longer = [](std::optional<Duration> a, std::optional<Duration> b) {
    return a && b ? std::max(a, b) : std::nullopt;
  };
  pending += other.pending;
  lag = std::max(lag, other.lag);
  std::uint64_t named_twice = 0;
  for (const Refusal& refusal : other.refusals) {
    if (std::ranges::find(refusals, refusal.key, &Refusal::key) != refusals.end()) {
      ++named_twice;
    } else if (refusals.size() < kRefusalsNamed) {
      refusals.push_back(refusal);
    }
  }
  refused += other.refused - std::min(named_twice, other.refused);
  objects_sent += other.objects_sent;
  bytes_sent += other.bytes_sent;
  digest_bytes += other.digest_bytes;
  since_comparison = longer(since_comparison, other.since_comparison);
  since_clean_comparison = longer(since_clean_comparison, other.since_clean_comparison);
  if (problem.empty()) problem = other.problem;
  return *this;
}

}  // namespace kindred::replication
