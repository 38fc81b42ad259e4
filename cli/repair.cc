#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/units.h"

namespace kindred {
namespace {

void print_summary(const Json& summary) {
  if (!summary["finished"].is_true()) {
    fmt::print("The members are comparing their copies.\n");
    return;
  }
  fmt::print("The members compared their copies with {} of digests, and sent {}.\n",
             format_size(summary["digest_bytes"].count()), counted(summary["objects_sent"].count(), "object"));
  for (const Json& name : summary["skipped"].items()) fmt::print("{} is down, and was left out.\n", name.text());
}

Outcome repair(const Arguments& arguments) {
  const bool wait = arguments.given("--wait");
  HttpCall call{.method = "POST", .target = "/admin/repair", .body = Json(Json::Object{{"wait", wait}}).dump()};
  if (wait) call.timeout = std::chrono::days(7);
  return print_answer(arguments, NodeApi(arguments).json(call), print_summary);
}

}  // namespace

void add_repair(Commands& commands) {
  commands.push_back({.name = "repair",
                      .summary = "Compare all copies now, and mend those that differ",
                      .example = "kindred repair --wait",
                      .options = {{"--wait", "Return when every member has finished", OptionKind::flag}},
                      .run = repair});
}

}  // namespace kindred
