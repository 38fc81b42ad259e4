#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/node_api.h"
#include "cli/object_path.h"
#include "cli/output.h"

namespace kindred {
namespace {

Outcome drop_bucket(const Arguments& arguments) {
  const std::string& bucket = arguments.text("BUCKET");
  if (!confirmed(arguments, "Delete every key of bucket " + quote(bucket) + "?")) {
    return WrongUsage{"nothing was deleted; add --yes to delete every key of bucket " + quote(bucket)};
  }
  const HttpCall call{.method = "DELETE", .target = "/admin" + bucket_path(arguments), .timeout = std::chrono::days(7)};
  return print_answer(arguments, NodeApi(arguments).json(call), [](const Json& answer) {
    fmt::print("Deleted {}.\n", counted(answer["deleted"].count(), "key"));
  });
}

}  // namespace

void add_bucket(Commands& commands) {
  const std::string example = "kindred bucket drop old_sessions --yes";
  commands.insert(commands.end(), {{"bucket", "Manage whole buckets", example},
                                   {"bucket drop", "Delete every key of a bucket", example,
                                    bucket_options({{"--yes", "Do not ask", OptionKind::flag}}), drop_bucket}});
}

}  // namespace kindred
