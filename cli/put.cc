#include <unistd.h>

#include <array>
#include <iostream>

#include "cli/commands.h"
#include "cli/node_api.h"
#include "cli/object_path.h"
#include "cli/output.h"

namespace kindred {
namespace {

void add_context(HttpCall& call, const std::string& context) {
  if (!context.empty()) call.headers.push_back({"X-Riak-Vclock", context});
}

// Makes the put replace the key's present siblings, by giving it their causal context. A key whose value is lost gives
// an error and no context, so then the node is asked to find that itself.
Status replace_siblings(HttpCall& call, const NodeApi& node, const std::string& path) {
  const Result<HttpAnswer> answer = node.send({.target = path});
  if (!answer) return answer.error();
  if (answer->status == 500) {
    call.target += "&replace_all=true";
    return Ok{};
  }
  if (!answer->ok() && answer->status != 300 && !key_was_absent(*answer)) return answer->error();
  add_context(call, answer->header("X-Riak-Vclock").value_or(""));
  return Ok{};
}

Outcome put(const Arguments& arguments) {
  HttpCall call{.method = "PUT", .target = key_path(arguments)};
  call.headers.push_back({"Content-Type", arguments.text("--content-type")});
  if (const auto encoding = arguments.find("--content-encoding"))
    call.headers.push_back({"Content-Encoding", *encoding});
  // Otherwise, in a bucket without siblings, an empty context would replace everything.
  call.target += arguments.given("--context") ? "?keep_siblings=true" : "?keep_siblings=false";
  if (arguments.given("--ttl")) {
    call.target +=
        "&ttl=" + std::to_string(std::chrono::ceil<std::chrono::seconds>(arguments.duration("--ttl")).count());
  }

  if (::isatty(STDIN_FILENO) != 0) std::cerr << "Type the value, then Ctrl-D.\n";
  std::array<char, 1 << 16> chunk{};
  while (const std::size_t bytes = std::fread(chunk.data(), 1, chunk.size(), stdin))
    call.body.append(chunk.data(), bytes);
  if (std::ferror(stdin) != 0)
    return Error{ErrorCode::io, "the value could not be read from stdin; nothing was stored"};

  const NodeApi node(arguments);
  if (arguments.given("--context")) {
    add_context(call, arguments.text("--context"));
  } else if (const Status read = replace_siblings(call, node, key_path(arguments)); !read) {
    return read.error();
  }
  const Result<HttpAnswer> answer = node.send(call);
  if (!answer) return answer.error();
  if (!answer->ok()) return answer->error();
  return print_answer(arguments, Json(Json::Object{{"bytes", call.body.size()}}), [](const Json& /*result*/) {});
}

}  // namespace

void add_put(Commands& commands) {
  commands.push_back(
      {.name = "put",
       .summary = "Store stdin under a key, in place of what it holds",
       .example = "echo hello | kindred put greetings first --content-type text/plain",
       .options = key_options(
           {{"--content-type", "The value's media type", OptionKind::text, "application/octet-stream"},
            {"--content-encoding", "Such as gzip, if the value is compressed"},
            {"--context", "Replace only what `get --json` showed with this context; '' replaces nothing"},
            {"--ttl", "Expire after this long, whatever the bucket's ttl; 0 for never", OptionKind::duration}}),
       .run = put});
}

}  // namespace kindred
