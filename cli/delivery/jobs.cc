#include <fmt/chrono.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/delivery/paths.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/table.h"

namespace kindred {
namespace {

std::string time_of(const Json& micros) {
  const auto seconds = static_cast<std::time_t>(micros.count() / 1'000'000);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(seconds), micros.count() / 1000 % 1000);
}

std::string source_of(const Json& job) {
  return job["source"].if_string() != nullptr ? printable(job["source"].text()) : job["source"].dump();
}

std::string outcome_of(const Json& event) {
  return event["status"] ? "HTTP " + event["status"].dump() : event["problem"].text();
}

void print_history(const Json& job) {
  fmt::print("Job {} from {}: {}\n\n", job["id"].text(), source_of(job), job["state"].text());
  TextTable table({"TIME", "STATE", "ATTEMPT", "OUTCOME", "RETRY AT"});
  for (const Json& event : job["history"].items()) {
    table.add({time_of(event["time"]), event["state"].text(),
               event["attempt"].count() > 0 ? event["attempt"].dump() : "", outcome_of(event),
               event["retry_at"] ? time_of(event["retry_at"]) : ""});
  }
  table.print();
}

Outcome show_job(const Arguments& arguments) {
  const HttpCall call{.target = destination_path(arguments.text("NAME")) + "/jobs/" + url_escape(arguments.text("ID"))};
  return print_answer(arguments, NodeApi(arguments).json(call), print_history);
}

// Starts with "?", and more can be added to it.
std::string selection_query(const Arguments& arguments) {
  std::string query = "?";
  if (arguments.given("--source")) query += "source=" + url_escape(arguments.text("--source")) + "&";
  if (arguments.given("--job")) query += "job=" + url_escape(arguments.text("--job")) + "&";
  return query;
}

Status for_each_archived(const Arguments& arguments, bool payloads, const std::function<void(const Json&)>& visit) {
  const NodeApi api(arguments);
  const std::string target = fmt::format("{}/archive{}payloads={}", destination_path(arguments.text("NAME")),
                                         selection_query(arguments), payloads);
  for (std::string after;;) {
    const Result<Json> page = api.json({.target = target + after});
    if (!page) return page.error();
    for (const Json& job : (*page)["jobs"].items()) visit(job);
    if (!(*page)["next"]) return Ok{};
    after = "&after=" + url_escape((*page)["next"].text());
  }
}

std::vector<std::string> archive_row(const Json& job) {
  Json last_event;
  std::string last_failure;
  for (const Json& event : job["history"].items()) {
    last_event = event;
    if (!outcome_of(event).empty()) last_failure = outcome_of(event);
  }
  return {job["id"].text(),   source_of(job), time_of(last_event["time"]), last_event["attempt"].dump(),
          job["size"].dump(), last_failure};
}

Outcome list_archived(const Arguments& arguments) {
  Json::Array jobs;
  TextTable table({"ID", "SOURCE", "ARCHIVED", "ATTEMPTS", "BYTES", "LAST FAILURE"});
  bool any = false;
  const Status listed = for_each_archived(arguments, false, [&](const Json& job) {
    any = true;
    arguments.given("--json") ? jobs.push_back(job) : table.add(archive_row(job));
  });
  if (!listed) return listed;
  return print_answer(arguments, Json(std::move(jobs)),
                      [&](const Json&) { any ? table.print() : fmt::print("No job is archived.\n"); });
}

Outcome export_archived(const Arguments& arguments) {
  return for_each_archived(arguments, true, [](const Json& job) {
    const std::string line = job.dump() + '\n';
    std::fwrite(line.data(), 1, line.size(), stdout);  // A failure is reported when the command ends.
  });
}

Outcome replay_archived(const Arguments& arguments) {
  const HttpCall call{.method = "POST",
                      .target = destination_path(arguments.text("NAME")) + "/replay" + selection_query(arguments),
                      .timeout = std::chrono::days(1)};
  return print_answer(arguments, NodeApi(arguments).json(call),
                      [](const Json& answer) { fmt::print("Jobs that wait again: {}\n", answer["replayed"].count()); });
}

Outcome purge_archived(const Arguments& arguments) {
  if (!confirmed(arguments, "Delete these archived jobs for good?")) {
    return WrongUsage{"nothing was deleted; add --yes to delete these archived jobs for good"};
  }
  const HttpCall call{.method = "DELETE",
                      .target = destination_path(arguments.text("NAME")) + "/archive" + selection_query(arguments),
                      .timeout = std::chrono::days(1)};
  return print_answer(arguments, NodeApi(arguments).json(call),
                      [](const Json& answer) { fmt::print("Jobs deleted: {}\n", answer["purged"].count()); });
}

}  // namespace

void add_delivery_jobs(Commands& commands) {
  const Option name{"NAME", "The destination"};
  const std::vector<Option> selection{name, {"--source", "Only this source's"}, {"--job", "Only the job with this id"}};
  std::vector<Option> asking = selection;
  asking.push_back({"--yes", "Do not ask", OptionKind::flag});
  commands.insert(commands.end(),
                  {{"delivery show",
                    "Show one job's history",
                    "kindred delivery show push 000663d3c1f0a2b49c1e5a7703d2f400",
                    {name, {"ID", "The job's id, as its submission was answered or its Webhook-Id header has it"}},
                    show_job},
                   {"delivery archived", "List the jobs that were refused or ran out of time",
                    "kindred delivery archived push --source sum1234", selection, list_archived},
                   {"delivery export", "Print archived jobs and their payloads as JSON Lines",
                    "kindred delivery export push > archived.jsonl", selection, export_archived},
                   {"delivery replay", "Deliver archived jobs after all, under the ids that they had",
                    "kindred delivery replay push", selection, replay_archived},
                   {"delivery purge", "Delete archived jobs", "kindred delivery purge push --source sum1234 --yes",
                    asking, purge_archived}});
}

}  // namespace kindred
