#include <fmt/format.h>

#include "api/chat/named_shapes.h"
#include "api/chat/routes.h"

namespace kindred::chat_api {
namespace {

constexpr std::string_view kProtoHead =
    R"(// Kindred's chat API, which docs/chat-api.md explains. A node serves this file at /chat.proto.
// Send a ChatReq in a frame with code 172. The answer is a ChatResp with code 173, or Riak's RpbErrorResp with code 0.
syntax = "proto2";

package kindred.chat;

// A list for which empty and absent differ.
message TextList {
  repeated string items = 1;
}
)";

std::string_view proto_type(const Field& field) {
  if (field.is_wrapped) return "TextList";
  if (field.kind == Field::Kind::object) return field.shape->name;
  return field.kind == Field::Kind::text ? "string" : field.kind == Field::Kind::flag ? "bool" : "int64";
}

std::string proto_message(std::string_view name, const Fields& fields, bool is_request) {
  std::string out = fmt::format("message {} {{\n", name);
  for (const Field& field : fields) {
    const bool repeats = field.is_list && !field.is_wrapped;
    std::string remark(field.about);
    if (is_request && field.is_required && !repeats) remark += " Required.";
    if (field.is_time) remark += " In RFC 3339.";
    if (!field.words.empty()) remark += fmt::format(" One of: {}.", fmt::join(field.words, ", "));
    out += fmt::format("  {} {} {} = {};  // {}\n", repeats ? "repeated" : "optional", proto_type(field), field.name,
                       field.number, remark);
  }
  return out + "}\n";
}

std::string proto_envelope(std::string_view suffix) {
  std::string out = fmt::format("\nmessage Chat{} {{\n  oneof operation {{\n", suffix);
  for (const Operation& operation : all_operations()) {
    out +=
        fmt::format("    {}{} {} = {};\n", camel_case(operation.name, true), suffix, operation.name, operation.number);
  }
  return out + "  }\n}\n";
}

}  // namespace

std::string proto_file() {
  std::string out = std::string(kProtoHead) + proto_envelope("Req") + proto_envelope("Resp");
  for (const Shape* shape : named_shapes()) out += "\n" + proto_message(shape->name, shape->fields, false);
  for (const Operation& operation : all_operations()) {
    const std::string name = camel_case(operation.name, true);
    out += fmt::format("\n// {}.\n{}{}", operation.summary, proto_message(name + "Req", operation.request, true),
                       proto_message(name + "Resp", operation.reply, false));
  }
  return out;
}

}  // namespace kindred::chat_api
