#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/node_api.h"
#include "cli/object_path.h"
#include "cli/output.h"

namespace kindred {
namespace {

Outcome delete_key(const Arguments& arguments) {
  const Result<HttpAnswer> answer = NodeApi(arguments).send({.method = "DELETE", .target = key_path(arguments)});
  if (!answer) return answer.error();
  if (!answer->ok() && !key_was_absent(*answer)) return answer->error();
  return print_answer(arguments, Json(Json::Object{{"deleted", answer->ok()}}), [](const Json& result) {
    if (!result["deleted"].is_true()) fmt::print(stderr, "There was no such key.\n");
  });
}

}  // namespace

void add_delete(Commands& commands) {
  commands.push_back({.name = "delete",
                      .summary = "Delete a key, with all its siblings",
                      .example = "kindred delete greetings first",
                      .options = key_options({}),
                      .run = delete_key});
}

}  // namespace kindred
