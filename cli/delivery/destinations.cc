#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/delivery/definition.h"
#include "cli/delivery/paths.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/table.h"
#include "delivery/destination.h"
#include "delivery/figures.h"
#include "node/view/stored_properties.h"

namespace kindred {
namespace {

std::string note_on(const Json& destination) {
  if (destination["problem"]) return destination["problem"].text();
  if (destination["state"] != "active" || destination["backlog"].count() == 0) return "";
  std::string failing = destination["failing"].is_true() ? "failing: " + destination["last_failure"].text() : "";
  if (!destination["ramp_rate"]) return failing;
  return fmt::format("{}; held to {} a second", failing.empty() ? "ramping up" : failing,
                     destination["ramp_rate"].count());
}

void print_destination_table(const Json::Array& destinations) {
  TextTable table({"NAME", "RECEIVER", "STATE", "DRIVER", "BACKLOG", "RETRYING", "OLDEST", "ARCHIVED", "NOTE"});
  for (const Json& entry : destinations) {
    const auto figure = [&entry](const char* name) { return entry[name] ? entry[name].dump() : ""; };
    const auto age = std::chrono::seconds(static_cast<std::int64_t>(entry["oldest_seconds"].number()));
    table.add({entry["name"].text(), entry["origin"].text(), entry["state"].text(), entry["driver"].text(),
               figure("backlog"), figure("awaiting_retry"), entry["oldest_seconds"] ? format_duration(age) : "",
               figure("in_archive") + (entry["in_archive"].count() < delivery::kMostArchivedCounted ? "" : "+"),
               note_on(entry)});
  }
  table.print();
}

void print_destinations(const Json& all) {
  if (!all["destinations"].items().empty()) return print_destination_table(all["destinations"].items());
  fmt::print("There is no destination. `kindred delivery add NAME URL` makes one.\n");
}

void print_destination_row(const Json& destination) { print_destination_table({destination}); }

void print_destination(const Json& entry) {
  print_destination_row(entry);
  if (!entry["backlog"]) return;
  const auto count = [&entry](const char* name) { return entry[name].count(); };
  if (entry["taking_over"].is_true()) fmt::print("\nThe driver is still looking for earlier jobs.\n");
  fmt::print(
      "\nSince {} began to drive it:\n"
      "  jobs:      {} accepted, {} taken over, {} refused; {} succeeded, {} discarded, {} archived\n"
      "  attempts:  {} made, {} failed, {} possible duplicates\n",
      entry["driver"].text(), count("accepted"), count("taken_over"), count("refused"), count("succeeded"),
      count("discarded"), count("archived"), count("attempts"), count("failed"), count("possible_duplicates"));
  if (entry["last_failure"]) fmt::print("  last failure: {}\n", entry["last_failure"].text());
  if (count("queues") == 0) return;
  fmt::print("\nSources with jobs: {}\n", count("queues"));
  TextTable table({"SOURCE", "BACKLOG"});
  for (const Json& queue : entry["longest_queues"].items()) {
    const Json& source = queue["source"];
    table.add({source.if_string() != nullptr ? printable(source.text()) : source.dump(), queue["backlog"].dump()});
  }
  table.print();
}

Outcome add_destination(const Arguments& arguments) {
  if (const Status name = check_destination_name(arguments.text("NAME")); !name) {
    return WrongUsage{name.error().message};
  }
  const Result<Json> definition = definition_in(arguments);
  if (!definition) return definition.error();
  const HttpCall call{.method = "PUT", .target = destination_path(arguments.text("NAME")), .body = definition->dump()};
  return print_answer(arguments, NodeApi(arguments).json(call), print_destination_row);
}

Outcome list_destinations(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = "/admin/deliveries"}), print_destinations);
}

Outcome show_backlog(const Arguments& arguments) {
  if (arguments.text("NAME").empty()) return list_destinations(arguments);
  const HttpCall call{.target = destination_path(arguments.text("NAME"))};
  return print_answer(arguments, NodeApi(arguments).json(call), print_destination);
}

std::function<Outcome(const Arguments&)> changing_mode(const char* action) {
  return [action](const Arguments& arguments) -> Outcome {
    const HttpCall call{.method = "POST", .target = destination_path(arguments.text("NAME")) + action};
    return print_answer(arguments, NodeApi(arguments).json(call), print_destination_row);
  };
}

Outcome remove_destination(const Arguments& arguments) {
  const HttpCall call{
      .method = "DELETE",
      .target = destination_path(arguments.text("NAME")) + (arguments.given("--force") ? "?force=true" : ""),
      .timeout = std::chrono::days(1)};
  return print_answer(arguments, NodeApi(arguments).json(call),
                      [](const Json& answer) { fmt::print("Removed destination {}.\n", answer["removed"].text()); });
}

}  // namespace

std::string destination_path(const std::string& name) { return "/admin/deliveries/" + url_escape(name); }

void add_delivery(Commands& commands) {
  const Option name{"NAME", "The destination"};
  const std::string adding = "kindred delivery add push https://push.example.com/notify";
  commands.insert(
      commands.end(),
      {{"delivery", "Deliver jobs to outside services over HTTP", adding + "\nkindred delivery status push"},
       {"delivery add", "Define or change a destination. Jobs for it are posted to /deliveries/NAME?source=SOURCE",
        adding + "\n" + adding + " --rate 500 --source-rate 10 --header 'Authorization: Bearer abc' --secret-file key",
        definition_options(), add_destination},
       {"delivery list", "Show each destination and its backlog", "kindred delivery list", {}, list_destinations},
       {"delivery status",
        "Show a destination's backlog, outcomes and longest queues",
        "kindred delivery status push",
        {{"NAME", "The destination; with none, as `list`", OptionKind::text, ""}},
        show_backlog},
       {"delivery pause",
        "Send nothing, and go on taking jobs",
        "kindred delivery pause push",
        {name},
        changing_mode("/pause")},
       {"delivery resume",
        "Send again, slowly at first",
        "kindred delivery resume push",
        {name},
        changing_mode("/resume")},
       {"delivery remove",
        "Remove a destination that has no jobs left",
        "kindred delivery remove push",
        {name, {"--force", "Delete its unfinished and archived jobs", OptionKind::flag}},
        remove_destination}});
}

}  // namespace kindred
