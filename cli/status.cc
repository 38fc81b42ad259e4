#include <fmt/core.h>

#include "base/text.h"
#include "cli/activity.h"
#include "cli/commands.h"
#include "cli/links.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/restart_wait.h"
#include "cli/table.h"
#include "cli/transfers.h"

namespace kindred {
namespace {

void print_nodes(const Json& status) {
  TextTable table({"NODE", "STATE", "VERSION", "ZONE", "PEER", "HTTP", "ARCS", "OBJECTS", "TOMBSTONES", "HINTS"});
  for (const Json& node : status["nodes"].items()) {
    const bool up = node["up"].is_true();
    const auto figure = [&](std::string_view name) { return up ? std::to_string(node[name].count()) : ""; };
    const std::string state = node["stopping"].is_true() ? "stopping" : node["state"].text();
    table.add({node["name"].text(), (up ? "up" : "DOWN") + (state == "member" ? "" : ", " + state),
               node["version"].text(), node["zone"].text(), node["peer"].text(), node["http"].text(),
               std::to_string(node["arcs"].count()), figure("objects"), figure("tombstones"), figure("hints")});
  }
  table.print();
}

void print_applicants(const Json& status) {
  TextTable table({"ASKS TO JOIN", "ZONE", "PEER"});
  for (const Json& node : status["applicants"].items()) {
    table.add({printable(node["name"].text()), printable(node["zone"].text()), printable(node["peer"].text())});
  }
  if (!status["applicants"].items().empty()) fmt::print("\n");
  table.print();
}

void print_remarks(const Json& status) {
  for (const Json& remark : status["remarks"].items()) fmt::print("\n{}\n", remark.text());
  std::vector<std::string> remarks = describe_transfers(status);
  for (const Json& note : status["notes"].items()) remarks.push_back(note.text());
  fmt::print("\n{}\n", remarks.empty() ? "Nothing needs attention." : "Needs attention:");
  for (const std::string& remark : remarks) fmt::print("- {}\n", remark);
}

// What is wrong comes last, where it stays on the screen.
void print_status(const Json& status) {
  fmt::print("Cluster {}, as {} sees it: {}\n\n", status["cluster"].text(), status["node"].text(),
             status["ready"].is_true() ? "ready" : "NOT READY");
  print_nodes(status);
  print_applicants(status);
  print_links(status, true);
  print_activity(status["activity"]);
  if (const std::string since = status["history_since"].text(); !since.empty()) {
    fmt::print("\nHistory, for the change feed and undo, reaches back to {}Z.\n", since.substr(0, since.find('.')));
  }
  print_remarks(status);
}

Result<Json> fetch_status_and_activity(const NodeApi& node) {
  Result<Json> status = fetch_status(node);
  if (!status || status->if_object() == nullptr) return status;
  const Result<Json> activity = node.json({.target = "/admin/activity", .timeout = std::chrono::seconds(10)});
  Json::Array notes = (*status)["notes"].items();
  const Json::Array more = activity ? (*activity)["notes"].items()
                                    : Json::Array{"Requests and keys are not shown: " + activity.error().message};
  notes.insert(notes.end(), more.begin(), more.end());

  Json::Object members = *status->if_object();
  std::erase_if(members, [](const auto& member) { return member.first == "notes"; });
  members.insert(members.end(), {{"activity", activity ? *activity : Json()}, {"notes", notes}});
  return Json(members);
}

Outcome show_status(const Arguments& arguments) {
  const NodeApi node(arguments);
  if (arguments.given("--timeout") && !arguments.given("--wait")) return WrongUsage{"--timeout needs --wait"};
  if (arguments.given("--wait")) {
    const auto timeout = arguments.given("--timeout") ? std::optional(arguments.duration("--timeout")) : std::nullopt;
    const Result<Json> steady = wait_until_a_member_may_stop(node, timeout);
    if (!steady) return steady.error();
    fmt::print(stderr, "{}\n",
               (*steady)["nodes"].items().size() > 1
                   ? "A member may be stopped now."
                   : "This is the only member: nothing is served while it is stopped.");
  }
  if (!arguments.given("--bucket") && !arguments.given("--key") && !arguments.given("--type")) {
    return print_answer(arguments, fetch_status_and_activity(node), print_status);
  }
  if (!arguments.given("--bucket") || !arguments.given("--key")) {
    return WrongUsage{"give both --bucket and --key to see one key's replicas"};
  }
  const std::string target =
      fmt::format("/admin/replicas?type={}&bucket={}&key={}", url_escape(arguments.text("--type")),
                  url_escape(arguments.text("--bucket")), url_escape(arguments.text("--key")));
  return print_answer(arguments, node.json({.target = target}), print_replicas);
}

}  // namespace

void add_status(Commands& commands) {
  commands.push_back({.name = "status",
                      .summary = "Show the members, the keys that stand out, and anything that is wrong",
                      .example = "kindred status --node 127.0.0.1:8097\n"
                                 "kindred status --wait\n"
                                 "kindred status --bucket NA1_roster --key sum1234",
                      .options = {{"--wait", "First wait until another member may be stopped", OptionKind::flag},
                                  {"--timeout", "Fail if --wait takes longer than this", OptionKind::duration},
                                  {"--key", "Show each replica's version of this key instead"},
                                  {"--bucket", "That key's bucket"},
                                  {"--type", "That bucket's type", OptionKind::text, "default"}},
                      .run = show_status});
}

}  // namespace kindred
