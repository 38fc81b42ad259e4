#include "api/openapi/description.h"

#include <algorithm>
#include <map>

#include "api/openapi/parts.h"
#include "base/ascii.h"

namespace kindred::openapi {
namespace {

constexpr std::string_view kHeading = R"({
  "openapi": "3.1.0",
  "info": {
    "title": "Kindred",
    "description": "A key-value cluster that speaks Riak's protocols. Any member answers any request.",
    "version": ")" KINDRED_VERSION R"("
  },
  "servers": [{"url": "/"}],
  "security": [{}, {"login": []}]
})";

constexpr std::string_view kOwnPart = R"({"components": {
  "securitySchemes": {"login": {"type": "http", "scheme": "basic", "description": "Needed on a node that has TLS."}},
  "responses": {
    "Problem": {
      "description": "An error.",
      "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    },
    "TextError": {"description": "An error, as one line.", "content": {"text/plain": {"schema": {"type": "string"}}}}
  }
}})";

using Sections = std::map<std::string, Json::Object>;

Json::Object members_of(const Json& json) { return json.if_object() != nullptr ? *json.if_object() : Json::Object(); }

void set_member(Json::Object& object, const std::string& name, Json value) {
  const auto member = std::ranges::find(object, name, &Json::Object::value_type::first);
  (member != object.end() ? *member : object.emplace_back(name, Json())).second = std::move(value);
}

Json::Array with_path_parameters(const std::string& path, Json::Array parameters) {
  for (const std::string_view segment : split(path, "/")) {
    if (!segment.starts_with('{')) continue;
    const Json name = segment.substr(1, segment.size() - 2);
    const auto declares_it = [&name](const Json& given) { return given["in"] == "path" && given["name"] == name; };
    if (std::ranges::any_of(parameters, declares_it)) continue;
    parameters.emplace_back(
        Json::Object{{"name", name}, {"in", "path"}, {"required", true}, {"schema", Json::Object{{"type", "string"}}}});
  }
  return parameters;
}

Json completed(const Json& part, const std::string& path, const Json& operation, const std::string& id_suffix) {
  Json::Object whole = members_of(operation);
  set_member(whole, "operationId", operation["operationId"].text() + id_suffix);
  if (!operation["tags"]) set_member(whole, "tags", Json::Array{part["x-tag"]});
  set_member(whole, "parameters", with_path_parameters(path, operation["parameters"].items()));
  Json::Object responses = members_of(operation["responses"]);
  const std::string error = part["x-errors"] == "problem" ? "Problem" : "TextError";
  responses.emplace_back("default", Json::Object{{"$ref", "#/components/responses/" + error}});
  set_member(whole, "responses", std::move(responses));
  return whole;
}

void add_paths(const Json& part, Sections& paths) {
  for (const auto& [path, item] : members_of(part["paths"])) {
    for (const auto& [method, operation] : members_of(item)) {
      if (method == "x-typed") continue;
      paths[path].emplace_back(method, completed(part, path, operation, ""));
      const std::string typed = "/types/{type}" + path;
      if (item["x-typed"].is_true()) paths[typed].emplace_back(method, completed(part, typed, operation, "InType"));
    }
  }
}

Json describe(const std::vector<Json>& parts) {
  Sections paths;
  Sections components;
  for (const Json& part : parts) {
    add_paths(part, paths);
    for (const auto& [kind, named] : members_of(part["components"])) {
      std::ranges::move(members_of(named), std::back_inserter(components[kind]));
    }
  }
  Json::Object whole = members_of(*Json::parse(kHeading));
  whole.emplace_back("paths", Json::Object(paths.begin(), paths.end()));
  whole.emplace_back("components", Json::Object(components.begin(), components.end()));
  return whole;
}

}  // namespace

void add_route(http::Router& routes, std::vector<Json> more_parts) {
  more_parts.push_back(*Json::parse(kOwnPart));
  for (const std::string_view file : part_files()) more_parts.push_back(*Json::parse(file));
  const auto send = [response = http::json_response(describe(more_parts))](const http::ExchangePtr& exchange) {
    exchange->respond(response);
  };
  routes.add("GET", "/openapi.json", Access::user, send);
}

}  // namespace kindred::openapi
