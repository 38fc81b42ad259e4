#include "delivery/destination.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"
#include "delivery/signature.h"
#include "node/peer/rpc.h"
#include "node/view/addresses.h"
#include "node/view/stored_properties.h"

namespace kindred::delivery {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLargestDefinition = 32 * kKiB;
constexpr Duration kYear = std::chrono::days(366);

constexpr PolicyField<std::uint64_t> kCountFields[] = {
    {"concurrency", &Policy::concurrency, 1, 4096, "Requests under way at once"},
    {"source_concurrency", &Policy::source_concurrency, 0, 4096, "The same for each source; 0 for no limit"},
    {"rate", &Policy::rate, 0, 1'000'000, "Requests in a second, retries included; 0 for no limit"},
    {"source_rate", &Policy::source_rate, 0, 1'000'000, "The same for each source; 0 for no limit"},
    {"backlog", &Policy::backlog, 1, 100'000'000, "Unfinished jobs past which new ones are refused"},
    {"source_backlog", &Policy::source_backlog, 0, 100'000'000, "The same for each source; 0 for no limit"},
    {"backlog_bytes", &Policy::backlog_bytes, 0, std::uint64_t{1} << 50, "The same in bytes; 0 for no limit"},
};

constexpr PolicyField<Duration> kDurationFields[] = {
    {"timeout", &Policy::timeout, 10ms, 10min, "For one attempt, connecting included"},
    {"first_retry", &Policy::first_retry, 10ms, 24h, "The wait after a job's first failure, which then doubles"},
    {"longest_retry", &Policy::longest_retry, 10ms, 24h, "The most that it doubles to"},
    {"archive_after", &Policy::archive_after, 1s, kYear, "When a job that is still unfinished is archived"},
    {"keep_history", &Policy::keep_history, 1s, kYear, "How long finished jobs and their keys are remembered"},
    {"keep_archived", &Policy::keep_archived, 1s, kCentury, "How long jobs that were given up on can be replayed"},
};

// A name that is malformed is not repeated, since it may be a token that was given without one.
Status check_header(const std::string& name, const std::string& value) {
  if (!is_made_of(name, "!#$%&'*+-.^_`|~")) {
    return Error{ErrorCode::invalid, "a header's name must be letters, digits and hyphens, as in X-Api-Key"};
  }
  const std::string lower = lower_case(name);
  constexpr std::string_view kOwn[] = {"host",       "content-length", "content-type",    "content-encoding", "expect",
                                       "connection", "upgrade",        "idempotency-key", "transfer-encoding"};
  if (std::ranges::count(kOwn, lower) > 0 || lower.starts_with("webhook-") || lower.starts_with("kindred-")) {
    return Error{ErrorCode::invalid, fmt::format("the header {} is Kindred's to set; leave it out", name)};
  }
  if (std::ranges::any_of(value, [](unsigned char byte) { return (byte < 0x20 && byte != '\t') || byte == 0x7f; })) {
    return Error{ErrorCode::invalid, fmt::format("the header {} must be one line with no control characters", name)};
  }
  return Ok{};
}

Status check_policy(const Policy& policy) {
  for (const auto& field : kCountFields) {
    if (policy.*field.member >= field.least && policy.*field.member <= field.most) continue;
    return Error{ErrorCode::invalid, fmt::format("{} must be from {} to {}", field.name, field.least, field.most)};
  }
  for (const auto& field : kDurationFields) {
    if (policy.*field.member >= field.least && policy.*field.member <= field.most) continue;
    return Error{ErrorCode::invalid,
                 fmt::format("{} must be from {} to {} seconds", field.name, field.least / 1.0s, field.most / 1.0s)};
  }
  return Ok{};
}

}  // namespace

std::string Endpoint::authority() const {
  const std::string name = host.find(':') == std::string::npos ? host : "[" + host + "]";
  return port == (tls ? 443 : 80) ? name : fmt::format("{}:{}", name, port);
}

std::string Endpoint::origin() const { return (tls ? "https://" : "http://") + authority(); }

bool Endpoint::is_as_trusted_as(const Endpoint& former) const {
  return equal_in_any_case(host, former.host) && (tls || !former.tls);
}

std::span<const PolicyField<std::uint64_t>> count_fields() { return kCountFields; }
std::span<const PolicyField<Duration>> duration_fields() { return kDurationFields; }

std::string_view name_of(Mode mode) {
  return mode == Mode::active ? "active" : mode == Mode::paused ? "paused" : "removing";
}

Status check_destination(const Destination& destination) {
  if (Status name = check_destination_name(destination.name); !name) return name;
  if (codec::encode(destination).size() > kLargestDefinition) {
    return Error{ErrorCode::too_large, "a destination's URL, headers, secret and certificates may total 32 KiB"};
  }
  for (const auto& [name, value] : destination.headers) {
    if (Status header = check_header(name, value); !header) return header;
  }
  if (const Result<std::string> key = signing_key(destination.secret); !key) return key.error();
  if (!destination.authorities.empty() && !destination.endpoint.tls) {
    return Error{ErrorCode::invalid, "certificates to trust need an https URL; --no-receiver-ca removes them"};
  }
  return check_policy(destination.policy);
}

SettingKey definition_setting(const std::string& name) { return {"delivery", "definition", name}; }
SettingKey mode_setting(const std::string& name) { return {"delivery", "mode", name}; }

std::vector<std::string> destination_names(const SettingsTable& settings) {
  std::vector<std::string> names;
  for (const auto& [rest, bytes] : settings.below({"delivery", "definition"})) {
    if (rest.size() == 1) names.push_back(rest.front());
  }
  return names;
}

Result<Destination> find_destination(const SettingsTable& settings, const std::string& name) {
  const std::string* bytes = settings.find(definition_setting(name));
  if (bytes == nullptr) {
    return Error{ErrorCode::not_found,
                 "there is no destination named " + quote(name) + "; `kindred delivery add` makes one"};
  }
  Result<Destination> destination = codec::decode<Destination>(*bytes);
  if (destination && destination->format == 1) return destination;
  return Error{ErrorCode::unsupported,
               "destination " + quote(name) + " is in a format newer than 1; upgrade this node"};
}

Mode mode_of(const SettingsTable& settings, const std::string& name) {
  const std::string* mode = settings.find(mode_setting(name));
  // The folders may be copies of a cluster that sends these jobs itself.
  if (mode == nullptr) return is_move_unconfirmed(settings) ? Mode::paused : Mode::active;
  return *mode == name_of(Mode::removing) ? Mode::removing : Mode::paused;
}

Result<Destination> find_open_destination(const ClusterView& view, const std::string& name) {
  if (const Result<Target> driver = driver_of(view, name); !driver) return driver.error();
  if (mode_of(*view.settings, name) == Mode::removing) {
    return Error{ErrorCode::not_found, "destination " + quote(name) + " is being removed"};
  }
  Result<Destination> destination = find_destination(*view.settings, name);
  if (!destination || view.up.size() >= std::min<std::size_t>(2, view.config->members.size())) return destination;
  return Error{ErrorCode::unavailable, "a job must be stored on two nodes, and only this one is up"};
}

Result<Target> driver_of(const ClusterView& view, const std::string& name) {
  const ClusterConfig& config = *view.config;
  if (!view.ready()) {
    return Error{ErrorCode::unavailable, "this node is not a ready member of a cluster; `kindred status` says why"};
  }
  if (2 * view.up.size() >= config.members.size()) {
    const Arc arc = arc_of({{std::string(kInternalType), "driver"}, name});
    for (const Seat seat : config.placement.layout.preference_list(arc)) {
      const Member* member = config.member(seat);
      if (member != nullptr && view.is_up(member->id)) return Target{member->id, arc % member->shards};
    }
  }
  return Error{ErrorCode::unavailable, fmt::format("delivery needs half of the members, and {} of {} are up",
                                                   view.up.size(), config.members.size())};
}

}  // namespace kindred::delivery
