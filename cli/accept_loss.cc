#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/links.h"
#include "cli/output.h"

namespace kindred {
namespace {

Outcome accept_what_is_lost(const Arguments& arguments) {
  if (!confirmed(arguments,
                 "Give up the keys that may be lost, and delete damaged ones here and on linked clusters?")) {
    return WrongUsage{"nothing was changed; add --yes to give up the keys that `kindred status` reports as lost"};
  }
  const Result<Json> loss =
      NodeApi(arguments).json({.method = "POST", .target = "/admin/accept-loss", .timeout = std::chrono::days(7)});
  const Status printed = print_answer(arguments, loss, [](const Json& answer) {
    fmt::print("Accepted the loss of {}, and of what is missing from {}.\n",
               counted(answer["values"].count(), "damaged value"), counted(answer["arcs"].count(), "arc"));
  });
  return printed ? check_none_skipped(*loss) : printed;
}

}  // namespace

void add_accept_loss(Commands& commands) {
  commands.push_back({.name = "accept-loss",
                      .summary = "Give up lost keys, so that they are not found instead of giving errors",
                      .example = "kindred accept-loss --yes",
                      .options = {{"--yes", "Do not ask", OptionKind::flag}},
                      .run = accept_what_is_lost});
}

}  // namespace kindred
