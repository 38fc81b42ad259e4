#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/links.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/table.h"
#include "cli/transfers.h"

namespace kindred {
namespace {

void print_nodes(const Json& status) {
  Table table({"NODE", "STATE", "ZONE", "PEER", "HTTP", "ARCS", "OBJECTS", "TOMBSTONES", "HINTS"});
  for (const Json& node : status["nodes"].items()) {
    const bool up = node["up"].is_true();
    const auto figure = [&](std::string_view name) { return up ? std::to_string(node[name].count()) : ""; };
    const std::string state = node["state"].text();
    table.add({node["name"].text(), (up ? "up" : "DOWN") + (state == "member" ? "" : ", " + state), node["zone"].text(),
               node["peer"].text(), node["http"].text(), std::to_string(node["arcs"].count()), figure("objects"),
               figure("tombstones"), figure("hints")});
  }
  table.print();
}

std::vector<std::string> remarks_on(const Json& status) {
  std::vector<std::string> remarks = describe_transfers(status);
  for (const Json& note : status["notes"].items()) remarks.push_back(note.text());
  for (const Json& node : status["nodes"].items()) {
    for (const Json& problem : node["problems"].items()) remarks.push_back(node["name"].text() + ": " + problem.text());
  }
  return remarks;
}

void print_status(const Json& status) {
  fmt::print("Cluster {}, as {} sees it: {}\n\n", status["cluster"].text(), status["node"].text(),
             status["ready"].is_true() ? "ready" : "NOT READY");
  print_nodes(status);
  print_links(status, true);
  const std::vector<std::string> remarks = remarks_on(status);
  if (!remarks.empty()) fmt::print("\n");
  for (const std::string& remark : remarks) fmt::print("{}\n", remark);
}

Outcome show_status(const Arguments& arguments) {
  return print_answer(arguments, fetch_status(NodeApi(arguments)), print_status);
}

}  // namespace

void add_status(Commands& commands) {
  commands.push_back({.name = "status",
                      .summary = "Show the members, what they hold, and anything that is wrong",
                      .example = "kindred status --node 127.0.0.1:8097",
                      .run = show_status});
}

}  // namespace kindred
