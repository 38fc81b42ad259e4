#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/table.h"
#include "cli/transfers.h"

namespace kindred {
namespace {

constexpr const char* kPlanPath = "/admin/cluster/plan";

void print_plan(const Json& plan, std::string_view heading) {
  if (plan["changes"].items().empty()) {
    fmt::print("No changes are staged.\n");
    return;
  }
  fmt::print("{}\n", heading);
  for (const Json& change : plan["changes"].items()) {
    fmt::print("  {} {}{}\n", change["kind"].text(), change["name"].text(),
               change["successor"] ? " with " + change["successor"].text() : "");
  }
  TextTable table({"NODE", "ZONE", "ARCS BEFORE", "ARCS AFTER"});
  for (const Json& member : plan["members"].items()) {
    table.add(
        {member["name"].text(), member["zone"].text(), member["arcs_before"].dump(), member["arcs_after"].dump()});
  }
  fmt::print("\n");
  table.print();
  fmt::print("\nCopies of arcs that move: {} of {}.\n", plan["copies_to_move"].count(), plan["copies_total"].count());
  for (const Json& warning : plan["warnings"].items()) fmt::print("Warning: {}\n", warning.text());
}

Outcome show_plan(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = kPlanPath}), [](const Json& plan) {
    print_plan(plan, "Staged, until `kindred cluster commit` or `kindred cluster clear`:");
    if (plan["refusal"]) fmt::print("A commit would be refused: {}\n", plan["refusal"].text());
  });
}

Outcome stage(const Arguments& arguments, const Json& change) {
  const Result<Json> staged = NodeApi(arguments).json({.method = "POST", .target = kPlanPath, .body = change.dump()});
  return staged ? show_plan(arguments) : Outcome(staged.error());
}

Outcome stage_leave(const Arguments& arguments) {
  return stage(arguments, Json::Object{{"kind", "leave"}, {"name", arguments.text("NAME")}});
}

Outcome stage_remove(const Arguments& arguments) {
  return stage(arguments, Json::Object{{"kind", "remove"}, {"name", arguments.text("NAME")}});
}

Outcome stage_replace(const Arguments& arguments) {
  return stage(
      arguments,
      Json::Object{{"kind", "replace"}, {"name", arguments.text("OLD")}, {"successor", arguments.text("NEW")}});
}

Outcome clear(const Arguments& arguments) {
  const Result<Json> cleared = NodeApi(arguments).json({.method = "DELETE", .target = kPlanPath});
  return cleared ? show_plan(arguments) : Outcome(cleared.error());
}

Status wait_if_asked(const Arguments& arguments, const Json& status_before) {
  if (!arguments.given("--wait")) return Ok{};
  std::fflush(stdout);
  Status status = wait_for_transfers(NodeApi(arguments), status_before);
  if (status) fmt::print(stderr, "No transfers are pending.\n");
  return status;
}

Outcome commit_plan(const Arguments& arguments, const Json& status_before) {
  const NodeApi node(arguments);
  const Json request = Json::Object{{"force", arguments.given("--force")}};
  const Result<Json> plan = node.json({.method = "POST", .target = "/admin/cluster/commit", .body = request.dump()});
  const Status status =
      print_answer(arguments, plan, [](const Json& committed) { print_plan(committed, "Committed:"); });
  return status ? wait_if_asked(arguments, status_before) : status;
}

Outcome commit(const Arguments& arguments) {
  const Result<Json> before = fetch_status(NodeApi(arguments));
  return before ? commit_plan(arguments, *before) : Outcome(before.error());
}

// The members that --keep leaves out, but for those that are leaving already. A name that matches no member may
// be a typo for one that would then leave. It is harmless if none would, as when a chart is rolled back to more nodes.
Result<std::vector<std::string>> surplus_members(const Json& status, const std::vector<std::string>& kept) {
  std::vector<std::string> surplus;
  std::vector<std::string> unmatched = kept;
  for (const Json& node : status["nodes"].items()) {
    if (node["state"].text() == "leaving") continue;
    const std::string name = node["name"].text();
    if (std::ranges::count(kept, name) == 0) {
      if (!node["up"].is_true()) return Error{ErrorCode::unavailable, name + " is down and cannot hand over its data"};
      surplus.push_back(name);
    } else {
      std::erase(unmatched, name);
    }
  }
  if (unmatched.size() == kept.size())
    return Error{ErrorCode::invalid, "--keep names no member; `kindred status` lists them"};
  if (!unmatched.empty() && !surplus.empty()) {
    return Error{ErrorCode::invalid, fmt::format("--keep names {}, which is no member or is leaving; `kindred status` "
                                                 "lists the members",
                                                 quote(unmatched.front()))};
  }
  return surplus;
}

Status stage_leaves(const NodeApi& node, const std::vector<std::string>& names) {
  const Result<Json> plan = node.json({.target = kPlanPath});
  if (!plan) return plan.error();
  for (const Json& change : (*plan)["changes"].items()) {
    if (change["kind"].text() == "leave" && std::ranges::count(names, change["name"].text()) > 0) continue;
    return Error{ErrorCode::conflict,
                 "another change is staged, which this would commit too; see `kindred cluster plan`"};
  }
  for (const std::string& name : names) {
    const Json change = Json::Object{{"kind", "leave"}, {"name", name}};
    const Result<Json> staged = node.json({.method = "POST", .target = kPlanPath, .body = change.dump()});
    if (!staged) return staged.error();
  }
  return Ok{};
}

Outcome shrink(const Arguments& arguments) {
  const NodeApi node(arguments);
  const Result<Json> before = fetch_status(node);
  if (!before) return before.error();
  if (!(*before)["ready"].is_true()) return Error{ErrorCode::unavailable, "the node that was asked is no member"};
  const auto surplus = surplus_members(*before, split_list(arguments.text("--keep")));
  if (!surplus) return surplus.error();
  if (!surplus->empty()) {
    const Status staged = stage_leaves(node, *surplus);
    return staged ? commit_plan(arguments, *before) : Outcome(staged);
  }
  const Status printed = print_answer(arguments, Json(Json::Object{{"changes", Json::Array()}}),
                                      [](const Json&) { fmt::print("No further member has to leave.\n"); });
  const auto is_leaving = [](const Json& member) { return member["state"].text() == "leaving"; };
  return printed && std::ranges::any_of((*before)["nodes"].items(), is_leaving) ? wait_if_asked(arguments, *before)
                                                                                : printed;
}

Outcome confirm_move(const Arguments& arguments) {
  const Result<Json> done = NodeApi(arguments).json({.method = "POST", .target = "/admin/cluster/confirm-move"});
  return print_answer(arguments, done ? Result<Json>(Json::Object{{"confirmed", true}}) : done,
                      [](const Json&) { fmt::print("Replication and delivery are not held back by a move.\n"); });
}

}  // namespace

void add_cluster(Commands& commands) {
  const Option name = name_option("NAME", "The member");
  commands.insert(
      commands.end(),
      {{.name = "cluster",
        .summary = "Change the members: stage changes, look at the plan, commit it",
        .example = "kindred serve --name n4 --config n4.toml --join 10.0.0.1:8187\nkindred cluster plan\n"
                   "kindred cluster commit --wait"},
       {"cluster leave",
        "Stage a running member's departure; it hands over its data first",
        "kindred cluster leave n4",
        {name},
        stage_leave},
       {"cluster replace",
        "Stage a node that has asked to join in the place of a member",
        "kindred cluster replace n2 n4",
        {name_option("OLD", "The member, running or dead"), name_option("NEW", "A node started with --join")},
        stage_replace},
       {"cluster remove",
        "Stage a dead member's removal; its copies are made again from the others",
        "kindred cluster remove n2",
        {name},
        stage_remove},
       {"cluster plan", "Show the staged changes and what they would move", "kindred cluster plan", {}, show_plan},
       {"cluster commit",
        "Carry out the staged changes",
        "kindred cluster commit --wait",
        {{"--wait", "Show progress until the data has moved", OptionKind::flag},
         {"--force", "Go ahead without a majority, and even if the last copy of some keys is lost", OptionKind::flag}},
        commit},
       {"cluster shrink",
        "Have all members leave but those named, in one commit",
        "kindred cluster shrink --keep n1,n2,n3 --wait",
        {{.name = "--keep", .help = "The members that stay: NAME,...", .required = true},
         {"--wait", "Show progress until the data has moved", OptionKind::flag}},
        shrink},
       {"cluster clear", "Discard the staged changes", "kindred cluster clear", {}, clear},
       {"cluster confirm-move",
        "Say that copied folders have replaced their originals, so that replication and delivery go on",
        "kindred cluster confirm-move",
        {},
        confirm_move}});
  add_fork(commands);
}

}  // namespace kindred
