#include <fmt/core.h>

#include "base/units.h"
#include "cli/commands.h"
#include "cli/links.h"
#include "cli/output.h"

namespace kindred {
namespace {

void print_summary(const Json& summary) {
  if (!summary["finished"].is_true()) {
    fmt::print("The members are comparing their copies.\n");
    return;
  }
  fmt::print("The members compared their copies with {} of digests, and sent {}.\n",
             format_size(summary["digest_bytes"].count()), counted(summary["objects_sent"].count(), "object"));
}

Outcome repair(const Arguments& arguments) {
  const bool wait = arguments.given("--wait");
  HttpCall call{.method = "POST", .target = "/admin/repair", .body = Json(Json::Object{{"wait", wait}}).dump()};
  if (wait) call.timeout = std::chrono::days(7);
  const Result<Json> summary = NodeApi(arguments).json(call);
  const Status printed = print_answer(arguments, summary, print_summary);
  return printed ? check_none_skipped(*summary) : printed;
}

}  // namespace

void add_repair(Commands& commands) {
  commands.push_back(
      {.name = "repair",
       .summary = "Compare all copies now, and mend those that differ",
       .example = "kindred repair --wait",
       .options = {{"--wait", "Return when every member has finished; fail if one is down", OptionKind::flag}},
       .run = repair});
}

}  // namespace kindred
