#include "delivery/http/json.h"

#include <algorithm>

#include "delivery/payloads.h"

namespace kindred::delivery {
namespace {

Json in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
Json in_micros(WallTime time) { return time.time_since_epoch().count(); }
Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json policy_json(const Policy& policy) {
  Json::Object members;
  for (const auto& field : count_fields()) members.emplace_back(field.name, policy.*field.member);
  for (const auto& field : duration_fields()) {
    members.emplace_back(std::string(field.name) + "_seconds", in_seconds(policy.*field.member));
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
          {"store_problem", text_or_null(figures.scan_problem)},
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

Json to_json(const DestinationStatus& status) {
  Json::Object members{{"name", status.name},
                       {"origin", status.origin},
                       {"state", name_of(status.mode)},
                       {"driver", text_or_null(status.driver)},
                       {"problem", text_or_null(status.problem)},
                       {"in_archive", status.in_archive ? Json(*status.in_archive) : Json()}};
  if (status.figures) std::ranges::move(figures_json(*status.figures), std::back_inserter(members));
  members.insert(members.end(), {{"headers", Json::Array(status.header_names.begin(), status.header_names.end())},
                                 {"signed", status.signs},
                                 {"settings", policy_json(status.policy)}});
  return members;
}

Json to_json(const Statuses& all) {
  Json::Array entries;
  for (const DestinationStatus& status : all) entries.push_back(to_json(status));
  return entries;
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
