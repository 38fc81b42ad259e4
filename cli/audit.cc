#include "cli/audit.h"

#include <fmt/core.h>

#include "base/text.h"
#include "chat/name_digest.h"
#include "cli/commands.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/table.h"

namespace kindred {
namespace {

void print_audit_records(const Json& log) {
  if (log["records"].items().empty()) return fmt::print("The audit log is empty.\n");
  TextTable table({"TIME", "USER", "FROM", "NODE", "ACTION", "DETAIL"});
  for (const Json& record : log["records"].items()) {
    table.add({record["time"].text(), printable(record["user"].text()), record["address"].text(), record["node"].text(),
               record["action"].text(), record["detail"].text()});
  }
  table.print();
}

Outcome show_audit_log(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = "/admin/audit"}), print_audit_records);
}

}  // namespace

void audit(const Arguments& arguments, std::string_view action, std::string detail, IfRefused if_refused) {
  for (const std::string option : {"--type", "--bucket"}) {
    if (arguments.given(option)) detail += fmt::format(", {} {}", option.substr(2), quote(arguments.text(option)));
  }
  // A key is often a player's name, and an erasure does not reach the audit log.
  if (arguments.given("--key")) detail += ", the key with the digest " + chat::name_digest(arguments.text("--key"));
  const Result<HttpAnswer> answer = NodeApi(arguments).send({"POST",
                                                             fmt::format("/admin/audit/{}", action),
                                                             {{"Content-Type", "application/json"}},
                                                             Json(Json::Object{{"detail", detail}}).dump()});
  // Work that fails for the same reason gives an error of its own.
  if (!answer || answer->ok()) return;
  if (answer->error().code == ErrorCode::forbidden && if_refused == IfRefused::work_fails_too) return;
  fmt::print(stderr, "warning: the audit log has no record of this {}: {}\n", action, answer->error().message);
}

void add_audit(Commands& commands) {
  commands.push_back({.name = "audit",
                      .summary = "Show who restored, undid, erased, exported, dropped or changed users, and when",
                      .example = R"(kindred audit --json | jq '.records[] | select(.action == "undo")')",
                      .run = show_audit_log});
}

}  // namespace kindred
