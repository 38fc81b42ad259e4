#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "node/view/settings.h"

namespace kindred {
struct ClusterView;
struct Target;
}  // namespace kindred

namespace kindred::delivery {

// A URL in parts.
struct Endpoint {
  bool tls = false;
  std::string host;  // With no brackets.
  std::uint16_t port = 0;
  std::string target;  // The path and the query, escaped.

  // As the Host header has it.
  [[nodiscard]] std::string authority() const;

  // Without its path and query, which often hold a token.
  [[nodiscard]] std::string origin() const;

  // Whether credentials that were meant for `former` may be sent here: to the same host, and with no less protection.
  [[nodiscard]] bool is_as_trusted_as(const Endpoint& former) const;

  bool operator==(const Endpoint&) const = default;
};

// As a lifetime, this stands for no limit.
inline constexpr Duration kCentury = std::chrono::days(36500);

// A limit of zero is none.
struct Policy {
  std::uint64_t concurrency = 64;
  std::uint64_t source_concurrency = 0;
  std::uint64_t rate = 0;  // Attempts in a second.
  std::uint64_t source_rate = 0;
  std::uint64_t backlog = 1'000'000;  // Unfinished jobs.
  std::uint64_t source_backlog = 0;
  std::uint64_t backlog_bytes = std::uint64_t{10} << 30;

  Duration timeout = std::chrono::seconds(10);
  Duration first_retry = std::chrono::milliseconds(500);
  Duration longest_retry = std::chrono::minutes(5);
  Duration archive_after = std::chrono::hours(4);
  Duration keep_history = std::chrono::hours(24);
  Duration keep_archived = kCentury;

  bool operator==(const Policy&) const = default;
};

// One member of Policy, for the API and the command line.
template <typename T>
struct PolicyField {
  std::string_view name;
  T Policy::*member;
  T least;
  T most;
  std::string_view help;
};

[[nodiscard]] std::span<const PolicyField<std::uint64_t>> count_fields();
[[nodiscard]] std::span<const PolicyField<Duration>> duration_fields();

// What an administrator defined. `headers`, `secret` and the endpoint's target must never be shown or logged.
struct Destination {
  std::uint32_t format = 1;
  std::string name;
  std::uint64_t salt = 0;  // Hashed with idempotency keys, so that a destination added again starts afresh.
  Endpoint endpoint;
  std::map<std::string, std::string> headers;
  std::string secret;       // Empty if requests are not signed.
  std::string authorities;  // PEM certificates to trust in place of the system's.
  Policy policy;

  bool operator==(const Destination&) const = default;
};

enum class Mode { active, paused, removing };

[[nodiscard]] std::string_view name_of(Mode mode);

Status check_destination(const Destination& destination);

// The mode is a setting of its own, so that pausing on one node cannot undo a new definition on another.
[[nodiscard]] SettingKey definition_setting(const std::string& name);
[[nodiscard]] SettingKey mode_setting(const std::string& name);

[[nodiscard]] std::vector<std::string> destination_names(const SettingsTable& settings);
Result<Destination> find_destination(const SettingsTable& settings, const std::string& name);
[[nodiscard]] Mode mode_of(const SettingsTable& settings, const std::string& name);

// As find_destination(), and fails as well if no job could be taken for it now.
Result<Destination> find_open_destination(const ClusterView& view, const std::string& name);

// The shard that drives all of a destination's queues: on the first member that is up, in an order that follows from
// the name. Nobody drives while most members are down, since they may only be cut off and have a driver of their own.
Result<Target> driver_of(const ClusterView& view, const std::string& name);

}  // namespace kindred::delivery
