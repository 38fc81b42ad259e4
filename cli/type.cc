#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/node_api.h"
#include "cli/output.h"
#include "cli/properties.h"

namespace kindred {
namespace {

std::string path_of(const Arguments& arguments) { return "/admin/types/" + url_escape(arguments.text("NAME")); }

Outcome write_type(const Arguments& arguments, const char* method, std::string_view verb) {
  const std::string& properties = arguments.text("PROPS");
  if (const Result<Json> parsed = parse_properties(properties); !parsed) return WrongUsage{parsed.error().message};

  const NodeApi node(arguments);
  const Result<Json> written = node.json({.method = method, .target = path_of(arguments), .body = properties});
  if (!written) return written.error();
  return print_answer(arguments, node.json({.target = path_of(arguments)}),
                      [&](const Json& /*type*/) { fmt::print("{} bucket type {}.\n", verb, arguments.text("NAME")); });
}

Outcome create_type(const Arguments& arguments) { return write_type(arguments, "POST", "Created"); }
Outcome update_type(const Arguments& arguments) { return write_type(arguments, "PUT", "Updated"); }

Outcome list_types(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = "/admin/types"}), [](const Json& list) {
    for (const Json& name : list["types"].items()) fmt::print("{}\n", name.text());
  });
}

Outcome show_type(const Arguments& arguments) {
  return print_answer(arguments, NodeApi(arguments).json({.target = path_of(arguments)}),
                      [](const Json& type) { print_properties(type["props"]); });
}

Outcome delete_type(const Arguments& arguments) {
  const Result<Json> deleted = NodeApi(arguments).json({.method = "DELETE", .target = path_of(arguments)});
  if (!deleted) return deleted.error();
  return print_answer(arguments, Json(Json::Object{{"deleted", true}}),
                      [&](const Json& /*answer*/) { fmt::print("Deleted bucket type {}.\n", arguments.text("NAME")); });
}

}  // namespace

void add_type(Commands& commands) {
  const Option name = name_option("NAME", "The bucket type");
  const Option properties{"PROPS", R"(Its properties, as {"props":{...}})"};
  Option optional_properties = properties;
  optional_properties.fallback = R"({"props":{}})";
  const std::string creation = R"(kindred type create rosters '{"props":{"allow_mult":true}}')";
  commands.insert(
      commands.end(),
      {{"type", "Manage bucket types", creation},
       {"type create", "Create a bucket type, active on return", creation, {name, optional_properties}, create_type},
       {"type update",
        "Change some of a type's properties",
        R"(kindred type update rosters '{"props":{"n_val":5}}')",
        {name, properties},
        update_type},
       {"type list", "List the bucket types", "kindred type list", {}, list_types},
       {"type show", "Show a type's properties", "kindred type show rosters", {name}, show_type},
       {"type delete", "Delete a bucket type that holds no keys", "kindred type delete rosters", {name}, delete_type}});
}

}  // namespace kindred
