#include "cli/transfers.h"

#include <fmt/core.h>

#include <thread>

#include "base/units.h"

namespace kindred {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPollInterval = 200ms;
constexpr Duration kReportInterval = 2s;
constexpr Duration kSilenceTimeout = 30s;  // With no member answering.

std::string describe_transfer(const Json& node) {
  const Json& transfer = node["transfer"];
  const std::uint64_t total = transfer["arcs_total"].count();
  std::string line = fmt::format("{} has received {} of {} arcs ({})", node["name"].text(),
                                 total - transfer["arcs_left"].count(), total, format_size(transfer["bytes"].count()));
  if (const Json& seconds = transfer["seconds_left"]) {
    line += fmt::format(", about {} left", format_duration(std::chrono::seconds(seconds.count() + 1)));
  }
  std::string awaited;
  for (const Json& name : transfer["waiting_for"].items()) awaited += (awaited.empty() ? "" : ", ") + name.text();
  return awaited.empty() ? line : line + ", and waits for " + awaited;
}

// The status as the first of `nodes` that is a serving member gives it.
Result<Json> ask_a_member(const std::vector<NodeApi>& nodes) {
  Error failure{ErrorCode::unavailable, "the node that was asked is no member"};
  for (const NodeApi& node : nodes) {
    Result<Json> status = fetch_status(node);
    if (status && (*status)["ready"].is_true()) return status;
    if (!status) failure = status.error();
  }
  return failure;
}

std::vector<NodeApi> members_of(const Json& status, NodeApi preferred) {
  std::vector<NodeApi> nodes{std::move(preferred)};
  for (const Json& node : status["nodes"].items()) {
    if (const Result<Address> address = Address::parse(node["http"].text()))
      nodes.push_back(nodes.front().at(*address));
  }
  return nodes;
}

void report(const Json& status) {
  std::vector<std::string> lines = describe_transfers(status);
  if (lines.empty()) {
    for (const Json& note : status["notes"].items()) lines.push_back(note.text());
  }
  for (const std::string& line : lines) fmt::print(stderr, "{}\n", line);
}

}  // namespace

Result<Json> fetch_status(const NodeApi& node) { return node.json({.target = "/admin/status", .timeout = 10s}); }

std::vector<std::string> describe_transfers(const Json& status) {
  std::vector<std::string> lines;
  for (const Json& node : status["nodes"].items()) {
    if (node["transfer"]["arcs_left"].count() > 0) lines.push_back(describe_transfer(node));
  }
  return lines;
}

Status wait_for_transfers(const NodeApi& node, const Json& earlier_status) {
  const std::vector<NodeApi> nodes = members_of(earlier_status, node);
  auto answered = std::chrono::steady_clock::now();
  // Not at once: a member that has just been admitted counts as down until its links are up.
  for (auto next_report = answered + kReportInterval;; std::this_thread::sleep_for(kPollInterval)) {
    const Result<Json> status = ask_a_member(nodes);
    const auto now = std::chrono::steady_clock::now();
    if (!status && now - answered > kSilenceTimeout) {
      return Error{status.error().code, "lost sight of the move, which goes on unaided: " + status.error().message};
    }
    if (!status) continue;
    answered = now;
    if ((*status)["pending_transfers"].count() == 0) return Ok{};
    if (now >= next_report) {
      report(*status);
      next_report = now + kReportInterval;
    }
  }
}

}  // namespace kindred
