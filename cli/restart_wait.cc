#include "cli/restart_wait.h"

#include <fmt/core.h>

#include <thread>

#include "base/text.h"
#include "cli/output.h"
#include "cli/transfers.h"

namespace kindred {
namespace {

// A member that has just come up may not be linked to all the others yet, and they may hold hints for it a moment
// later.
constexpr Duration kSteadyTime = std::chrono::seconds(1);

constexpr Duration kStatusInterval = std::chrono::milliseconds(200);
constexpr Duration kProgressInterval = std::chrono::seconds(2);
constexpr Duration kLongestSilence = std::chrono::minutes(2);  // The node that is asked may itself be starting.

// Empty if no member is in trouble.
std::string member_trouble(const Json& status) {
  if (!status["ready"].is_true()) return printable(status["node"].text()) + " is not ready";
  for (const Json& node : status["nodes"].items()) {
    const std::string name = printable(node["name"].text());
    if (!node["up"].is_true()) return name + " is down";
    if (node["stopping"].is_true()) return name + " is stopping";
    for (const Json& problem : node["problems"].items()) {
      if (problem.text().starts_with("refuses writes")) return name + " " + problem.text();
    }
  }
  return "";
}

std::string pending_work(const Json& status) {
  if (status["pending_transfers"].count() > 0) return "data is still being moved";
  const std::uint64_t hints = status["pending_hints"].count();
  return hints > 0 ? counted(hints, "hint") + " must still be delivered" : "";
}

}  // namespace

Result<Json> wait_until_a_member_may_stop(const NodeApi& node, std::optional<Duration> timeout) {
  const auto began = std::chrono::steady_clock::now();
  auto answered = began;
  auto troubled = began;
  for (auto reported = began;; std::this_thread::sleep_for(kStatusInterval)) {
    Result<Json> status = fetch_status(node);
    const auto now = std::chrono::steady_clock::now();
    if (status) answered = now;
    if (!status && (status.error().code == ErrorCode::forbidden || now - answered > kLongestSilence))
      return status.error();
    std::string obstacle = status ? member_trouble(*status) : status.error().message;
    if (!obstacle.empty()) troubled = now;
    if (obstacle.empty()) obstacle = pending_work(*status);
    if (obstacle.empty() && now - troubled >= kSteadyTime) return status;
    if (obstacle.empty()) continue;
    if (timeout && now - began >= *timeout)
      return Error{ErrorCode::timeout, "no member should be stopped yet: " + obstacle};
    if (now - reported < kProgressInterval) continue;
    fmt::print(stderr, "Waiting: {}.\n", obstacle);
    reported = now;
  }
}

}  // namespace kindred
