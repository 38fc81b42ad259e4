#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "chat/kinds.h"
#include "cli/commands.h"
#include "cli/node_api.h"
#include "cli/object_path.h"
#include "cli/output.h"
#include "cli/properties.h"
#include "cli/table.h"
#include "proto/base64.h"

namespace kindred {
namespace {

// For a call that goes through every key of a bucket.
constexpr Duration kWholeBucketTimeout = std::chrono::days(7);

// A name as a JSON reply has it: a string, or {"base64":"..."}.
std::string name_in(const Json& name) {
  return name.if_string() != nullptr ? name.text() : from_base64(name["base64"].text()).value_or("");
}

// Its names and properties, and unless --no-counts was given its keys and bytes.
Result<Json> describe_bucket(const Arguments& arguments, const std::string& type, const Json& name) {
  const NodeApi node(arguments);
  const std::string path = "/types/" + url_escape(type) + "/buckets/" + url_escape(name_in(name));
  const Result<Json> properties = node.json({.target = path + "/props"});
  if (!properties) return properties.error();
  Json::Object bucket{{"type", type}, {"name", name}};
  if (!arguments.given("--no-counts")) {
    const Result<Json> totals = node.json({.target = path + "/range/count", .timeout = kWholeBucketTimeout});
    if (!totals) return totals.error();
    bucket.insert(bucket.end(), {{"keys", (*totals)["keys"]}, {"bytes", (*totals)["bytes"]}});
  }
  bucket.emplace_back("props", (*properties)["props"]);
  return Json(std::move(bucket));
}

Result<Json> describe_buckets(const Arguments& arguments) {
  const NodeApi node(arguments);
  const Result<Json> types = arguments.given("--type")
                                 ? Json(Json::Object{{"types", Json::Array{arguments.text("--type")}}})
                                 : node.json({.target = "/admin/types"});
  if (!types) return types.error();
  Json::Array buckets;
  for (const Json& type : (*types)["types"].items()) {
    const Result<Json> names = node.json({.target = "/admin/types/" + url_escape(type.text()) + "/buckets"});
    if (!names) return names.error();
    for (const Json& name : (*names)["buckets"].items()) {
      Result<Json> bucket = describe_bucket(arguments, type.text(), name);
      if (!bucket) return bucket.error();
      buckets.push_back(*std::move(bucket));
    }
  }
  return Json(Json::Object{{"buckets", std::move(buckets)}});
}

Outcome print_buckets(const Arguments& arguments) {
  return print_answer(arguments, describe_buckets(arguments), [](const Json& list) {
    if (list["buckets"].items().empty()) return fmt::print("There are no buckets.\n");
    TextTable table({"TYPE", "BUCKET", "KIND", "COPIES", "KEYS", "SIZE"});
    for (const Json& bucket : list["buckets"].items()) {
      const Json& properties = bucket["props"];
      const std::string kind = properties[properties["datatype"] ? "datatype" : chat::kKindProperty].text();
      table.add({printable(bucket["type"].text()), printable(name_in(bucket["name"])),
                 kind == chat::kNoKind ? "" : kind, properties["n_val"].dump(),
                 bucket["keys"] ? bucket["keys"].dump() : "",
                 bucket["bytes"] ? format_size(bucket["bytes"].count()) : ""});
    }
    table.print();
  });
}

Outcome show_bucket(const Arguments& arguments) {
  const Result<Json> described = describe_bucket(arguments, arguments.text("--type"), arguments.text("BUCKET"));
  return print_answer(arguments, described, [](const Json& bucket) {
    fmt::print("type: {}\n", printable(bucket["type"].text()));
    if (bucket["keys"])
      fmt::print("keys: {}\nsize: {}\n", bucket["keys"].count(), format_size(bucket["bytes"].count()));
    print_properties(bucket["props"]);
  });
}

// Related keys of some kinds start alike, and are read from one set of owners if their type says so.
Status create_type_for(const NodeApi& node, const std::string& type, const std::string& kind) {
  const std::size_t prefix = chat::placement_prefix_of(*chat::format_named(kind));
  const HttpCall show{.target = "/types/" + url_escape(type) + "/props"};
  if (prefix == 0 || node.json(show)) return Ok{};
  const Json body =
      Json::Object{{"props", Json::Object{{"placement_prefix", prefix}, {std::string(chat::kKindProperty), kind}}}};
  const Result<Json> created =
      node.json({.method = "POST", .target = "/admin/types/" + url_escape(type), .body = body.dump()});
  if (created) fmt::print(stderr, "Created bucket type {}.\n", quote(type));
  return created || node.json(show) ? Status(Ok{}) : created.error();  // Somebody else may have been quicker.
}

Outcome make_bucket(const Arguments& given) {
  const Result<Json> properties = parse_properties(given.text("PROPS"));
  if (!properties) return WrongUsage{properties.error().message};
  const std::optional<std::string> kind = given.find("--kind");
  Arguments arguments = given;
  if (kind == "message") arguments.set_fallback("--type", "history");  // Where `kindred history` looks for channels.
  const NodeApi node(arguments);
  const std::string& type = arguments.text("--type");
  if (const Status typed = kind ? create_type_for(node, type, *kind) : Ok{}; !typed) return typed;
  const Json body = Json::Object{{"kind", kind ? Json(*kind) : Json()}, {"props", *properties}};
  const HttpCall call{.method = "POST", .target = "/admin" + bucket_path(arguments), .body = body.dump()};
  return print_answer(arguments, node.json(call), [&](const Json& /*bucket*/) {
    fmt::print("Bucket {} of type {} is ready.\n", quote(arguments.text("BUCKET")), quote(type));
  });
}

Outcome change_bucket(const Arguments& arguments) {
  const std::string& body = arguments.text("PROPS");
  if (const Result<Json> properties = parse_properties(body); !properties)
    return WrongUsage{properties.error().message};
  const NodeApi node(arguments);
  const std::string target = bucket_path(arguments) + "/props";
  if (const Result<Json> set = node.json({.method = "PUT", .target = target, .body = body}); !set) return set.error();
  return print_answer(arguments, node.json({.target = target}), [&](const Json& /*bucket*/) {
    fmt::print("Updated bucket {} of type {}.\n", quote(arguments.text("BUCKET")), quote(arguments.text("--type")));
  });
}

Outcome drop_bucket(const Arguments& arguments) {
  const std::string& bucket = arguments.text("BUCKET");
  if (!confirmed(arguments, "Delete every key of bucket " + quote(bucket) + "?")) {
    return WrongUsage{"nothing was deleted; add --yes to delete every key of bucket " + quote(bucket)};
  }
  const HttpCall call{.method = "DELETE", .target = "/admin" + bucket_path(arguments), .timeout = kWholeBucketTimeout};
  return print_answer(arguments, NodeApi(arguments).json(call), [](const Json& answer) {
    fmt::print("Deleted {}.\n", counted(answer["deleted"].count(), "key"));
  });
}

}  // namespace

void add_bucket(Commands& commands) {
  const Option no_counts{"--no-counts", "Leave out keys and bytes, which take a listing of every key",
                         OptionKind::flag};
  const Option properties{"PROPS", R"(Properties, as {"props":{...}})"};
  Option optional_properties = properties;
  optional_properties.fallback = R"({"props":{}})";
  Option kind{"--kind", "Set all that chat documents of this kind need"};
  for (const chat::Format* format : chat::all_formats()) kind.choices.emplace_back(format->kind);
  const std::string creation = "kindred bucket create NA1_roster --kind roster";
  commands.insert(
      commands.end(),
      {{"bucket", "Manage whole buckets", creation},
       {"bucket list",
        "List the buckets, with their keys and bytes",
        "kindred bucket list",
        {name_option("--type", "Only those of this type"), no_counts},
        print_buckets},
       {"bucket create", "Set a bucket up before its first key", creation, bucket_options({optional_properties, kind}),
        make_bucket},
       {"bucket show", "Show a bucket's keys, bytes and properties", "kindred bucket show NA1_roster",
        bucket_options({no_counts}), show_bucket},
       {"bucket set", "Change some of a bucket's properties", R"(kindred bucket set sessions '{"props":{"ttl":3600}}')",
        bucket_options({properties}), change_bucket},
       {"bucket drop", "Delete every key of a bucket", "kindred bucket drop old_sessions --yes",
        bucket_options({{"--yes", "Do not ask", OptionKind::flag}}), drop_bucket}});
}

}  // namespace kindred
