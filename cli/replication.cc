#include <fmt/core.h>

#include "base/units.h"
#include "cli/commands.h"
#include "cli/links.h"
#include "cli/output.h"

namespace kindred {
namespace {

void print_link_status(const Json& status) {
  if (!print_links(status, false)) fmt::print("This cluster is linked with no other.\n");
}

Outcome make_link(const Arguments& arguments) {
  return print_answer(
      arguments,
      add_link(NodeApi(arguments), arguments.text("NAME"), arguments.address("PEER"), arguments.size("--bandwidth")),
      print_link_status);
}

std::function<Outcome(const Arguments&)> changing_link(const char* method, const char* action) {
  return [method, action](const Arguments& arguments) -> Outcome {
    const HttpCall call{.method = method, .target = link_path(arguments.text("NAME")) + action};
    return print_answer(arguments, NodeApi(arguments).json(call), print_link_status);
  };
}

Outcome show_links(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = "/admin/replication"}), print_link_status);
}

void print_sync_summary(const Json& summary) {
  if (!summary["finished"].is_true()) {
    fmt::print("The clusters are being compared.\n");
    return;
  }
  fmt::print("The clusters compared their copies with {} of digests, and sent {}.\n",
             format_size(summary["digest_bytes"].count()), counted(summary["objects_sent"].count(), "object"));
}

Status check_nothing_refused(const Json& summary) {
  if (summary["refused"].count() == 0) return Ok{};
  return Error{ErrorCode::conflict, "the other cluster refuses " + counted(summary["refused"].count(), "object") +
                                        "; `kindred replication status` says why"};
}

Outcome sync_link(const Arguments& arguments) {
  const bool wait = arguments.given("--wait");
  HttpCall call{
      .method = "POST",
      .target = link_path(arguments.text("NAME")) + "/sync",
      .body = Json(Json::Object{{"wait", wait}, {"revive_deleted", arguments.given("--revive-deleted")}}).dump()};
  if (wait) call.timeout = std::chrono::days(7);
  const Result<Json> summary = NodeApi(arguments).json(call);
  Status status = print_answer(arguments, summary, print_sync_summary);
  if (status) status = check_nothing_refused(*summary);
  return status ? check_none_skipped(*summary) : status;
}

}  // namespace

void add_replication(Commands& commands) {
  const Option name = name_option("NAME", "The link");
  const std::string adding = "kindred replication add backup 10.1.0.1:8187";
  commands.insert(
      commands.end(),
      {{"replication", "Keep other clusters current with this one", adding},
       {"replication add",
        "Send another cluster all data, and every change from now on",
        adding + "\n" + adding + " --bandwidth 20MiB",
        {name_option("NAME", "A name for the link. Adding it again sets its limit"),
         {"PEER", "The peer address of any member of the other cluster", OptionKind::address},
         {"--bandwidth", "The most to send in a second, before compression; 0 for no limit", OptionKind::size, "0"}},
        make_link},
       {"replication remove",
        "End a link. The other cluster keeps what it has",
        "kindred replication remove backup",
        {name_option("NAME", "The link or, on a destination, the name of a source cluster that is gone")},
        changing_link("DELETE", "")},
       {"replication pause",
        "Stop sending, and keep track of what is owed",
        "kindred replication pause backup",
        {name},
        changing_link("POST", "/pause")},
       {"replication resume",
        "Send again",
        "kindred replication resume backup",
        {name},
        changing_link("POST", "/resume")},
       {"replication status",
        "Show each link's connection, backlog and lag",
        "kindred replication status",
        {},
        show_links},
       {"replication sync",
        "Compare with the other cluster now, and send what it lacks",
        "kindred replication sync backup --wait",
        {name,
         {"--wait", "Return when it holds all that was written before, or fail", OptionKind::flag},
         {"--revive-deleted", "Also send keys that it may have deleted while they were not replicated",
          OptionKind::flag}},
        sync_link}});
}

}  // namespace kindred
