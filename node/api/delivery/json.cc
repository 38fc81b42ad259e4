#include "node/api/delivery/json.h"

#include <algorithm>
#include <boost/url/parse.hpp>
#include <cmath>

#include "base/ascii.h"
#include "base/text.h"
#include "node/delivery/payloads.h"
#include "tls/context.h"

namespace kindred::delivery {
namespace {

namespace urls = boost::urls;

Error invalid(std::string why) { return {ErrorCode::invalid, std::move(why)}; }

Result<Endpoint> parse_url(const std::string& text) {
  const auto url = urls::parse_uri(text);
  const bool tls = url && url->scheme_id() == urls::scheme::https;
  if (!url || (!tls && url->scheme_id() != urls::scheme::http) || url->encoded_host().empty()) {
    return invalid("the URL must be like https://push.example.com/path, with any spaces and the like percent-escaped");
  }
  if (url->has_userinfo()) return invalid("the URL may hold no user or password; give an Authorization header");
  const std::string digits = !url->port().empty() ? std::string(url->port()) : tls ? "443" : "80";
  const std::uint16_t port = parse_integer<std::uint16_t>(digits).value_or(0);
  if (port == 0) return invalid("the URL's port must be from 1 to 65535");
  const std::string host = url->host_address();
  if (printable(host) != host || host.find(' ') != std::string::npos) {
    return invalid("the URL's host must be an address, or a name of up to 200 plain characters");
  }
  const std::string target(url->encoded_target());
  return Endpoint{tls, host, port, target.starts_with('/') ? target : "/" + target};
}

Status read_knob(Policy& policy, const std::string& name, const Json& value) {
  for (const auto& knob : count_knobs()) {
    if (name != knob.name) continue;
    if (value != Json(value.count())) return invalid(name + " must be a whole number");
    policy.*knob.member = value.count();
    return Ok{};
  }
  for (const auto& knob : duration_knobs()) {
    if (name != std::string(knob.name) + "_seconds") continue;
    if (value.if_integer() == nullptr && value.if_real() == nullptr) return invalid(name + " must be a number");
    policy.*knob.member = Duration(std::llround(std::clamp(value.number(), 0.0, 1e9) * 1e6));
    return Ok{};
  }
  return invalid("a destination has no setting named " + quote(name));
}

Status read_member(Destination& destination, const std::string& name, const Json& value) {
  if (name == "headers") {
    if (value.if_object() == nullptr) return invalid("headers must be an object");
    for (const auto& [header, text] : *value.if_object()) {
      if (text.if_string() == nullptr) return invalid("each header's value must be text");
      if (!destination.headers.emplace(header, text.text()).second) return invalid("a header is given twice");
    }
    return Ok{};
  }
  if (name != "url" && name != "secret" && name != "ca") return read_knob(destination.policy, name, value);
  if (value.if_string() == nullptr) return invalid(name + " must be text");
  if (name != "url") (name == "secret" ? destination.secret : destination.authorities) = value.text();
  return Ok{};
}

Json in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
Json in_micros(WallTime time) { return time.time_since_epoch().count(); }
Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json policy_json(const Policy& policy) {
  Json::Object members;
  for (const auto& knob : count_knobs()) members.emplace_back(knob.name, policy.*knob.member);
  for (const auto& knob : duration_knobs()) {
    members.emplace_back(std::string(knob.name) + "_seconds", in_seconds(policy.*knob.member));
  }
  return members;
}

Json::Object figures_json(const Figures& figures) {
  Json::Array queues;
  for (const SourceBacklog& queue : figures.longest_queues) {
    queues.emplace_back(Json::Object{{"source", bytes_as_json(queue.source)}, {"backlog", queue.jobs}});
  }
  const Counters& counters = figures.counters;
  return {{"taking_over", figures.taking_over},
          {"backlog", figures.backlog},
          {"waiting", figures.backlog - figures.executing - figures.awaiting_retry},
          {"executing", figures.executing},
          {"awaiting_retry", figures.awaiting_retry},
          {"backlog_bytes", figures.backlog_bytes},
          {"queues", figures.queues},
          {"oldest_seconds", figures.oldest ? in_seconds(*figures.oldest) : Json()},
          {"ramp_rate", figures.ramp_rate > 0 ? Json(figures.ramp_rate) : Json()},
          {"failing", figures.failing},
          {"last_failure", text_or_null(figures.last_failure)},
          {"accepted", counters.accepted},
          {"refused", counters.refused},
          {"taken_over", counters.taken_over},
          {"attempts", counters.attempts},
          {"succeeded", counters.succeeded},
          {"discarded", counters.discarded},
          {"failed", counters.failed},
          {"archived", counters.archived},
          {"possible_duplicates", counters.possible_duplicates},
          {"longest_queues", std::move(queues)}};
}

Json event_json(const Event& event) {
  Json::Object members{{"time", in_micros(event.at)}, {"state", name_of(event.state)}, {"attempt", event.attempt}};
  if (event.status != 0) members.emplace_back("status", event.status);
  if (!event.problem.empty()) members.emplace_back("problem", event.problem);
  if (event.retry_at) members.emplace_back("retry_at", in_micros(*event.retry_at));
  return members;
}

}  // namespace

Result<Destination> destination_from_json(const std::string& name, const Json& definition) {
  if (!definition["url"]) return invalid(R"(expected {"url": "https://..."})");
  Destination destination{.name = name};
  for (const auto& [member, value] : *definition.if_object()) {
    if (Status read = read_member(destination, member, value); !read) return read.error();
  }
  Result<Endpoint> endpoint = parse_url(definition["url"].text());
  if (!endpoint) return endpoint.error();
  destination.endpoint = *std::move(endpoint);
  if (destination.authorities.empty()) return destination;
  if (const auto trust = tls::Context::for_client_trusting(destination.authorities); !trust) return trust.error();
  return destination;
}

Json to_json(const DestinationStatus& status) {
  Json::Object members{{"name", status.name},
                       {"origin", status.origin},
                       {"state", name_of(status.mode)},
                       {"driver", text_or_null(status.driver)},
                       {"problem", text_or_null(status.problem)}};
  if (status.figures) std::ranges::move(figures_json(*status.figures), std::back_inserter(members));
  members.insert(members.end(), {{"headers", Json::Array(status.header_names.begin(), status.header_names.end())},
                                 {"signed", status.signs},
                                 {"settings", policy_json(status.policy)}});
  return members;
}

Json to_json(JobId id, const Trail& trail) {
  Json::Array events;
  for (const Event& event : trail.events) events.push_back(event_json(event));
  return Json::Object{{"id", id.text()},
                      {"source", bytes_as_json(trail.source)},
                      {"state", name_of(trail.state())},
                      {"history", std::move(events)}};
}

Json to_json(const ArchivedJob& archived, bool with_payload) {
  const Job& job = archived.job;
  Json::Object members = *to_json(job.id, archived.trail).if_object();
  members.insert(members.end(), {{"size", job.payload.size()}, {"content_type", bytes_as_json(job.content_type)}});
  if (!job.content_encoding.empty()) members.emplace_back("content_encoding", bytes_as_json(job.content_encoding));
  if (with_payload) members.emplace_back("payload", bytes_as_json(job.payload));
  return members;
}

}  // namespace kindred::delivery
