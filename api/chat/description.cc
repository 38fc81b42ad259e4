#include <map>

#include "api/chat/http_layout.h"
#include "api/chat/named_shapes.h"
#include "api/chat/routes.h"
#include "base/ascii.h"

namespace kindred::chat_api {
namespace {

Json::Object schema_of_value(const Field& field) {
  if (field.kind == Field::Kind::object) return {{"$ref", "#/components/schemas/" + field.shape->name}};
  if (field.kind == Field::Kind::flag) return {{"type", "boolean"}};
  if (field.may_be_text) return {{"type", Json::Array{"integer", "string"}}};
  Json::Object schema{{"type", field.kind == Field::Kind::text ? "string" : "integer"}};
  if (field.least != INT64_MIN) schema.insert(schema.end(), {{"minimum", field.least}, {"maximum", field.most}});
  if (!field.words.empty()) schema.emplace_back("enum", Json::Array(field.words.begin(), field.words.end()));
  if (field.is_time) schema.emplace_back("format", "date-time");
  return schema;
}

Json schema_of_fields(const Fields& fields, bool is_open = false) {
  Json::Object properties;
  Json::Array required;
  for (const Field& field : fields) {
    Json::Object schema = schema_of_value(field);
    if (field.is_list) schema = {{"type", "array"}, {"items", schema}};
    schema.emplace_back("description", field.about);
    properties.emplace_back(field.name, std::move(schema));
    if (field.is_required) required.emplace_back(field.name);
  }
  return Json::Object{
      {"type", "object"}, {"required", required}, {"properties", properties}, {"additionalProperties", is_open}};
}

Json json_content(const Fields& fields) {
  return Json::Object{{std::string(http::kJson), Json::Object{{"schema", schema_of_fields(fields)}}}};
}

Json parameter_for(const Field& field, std::string_view place) {
  return Json::Object{{"name", field.name},
                      {"in", place},
                      {"required", field.is_required},
                      {"description", field.about},
                      {"schema", schema_of_value(field)}};
}

Json describe_operation(const Operation& operation, const HttpLayout& layout) {
  Json::Array parameters;
  for (const Field& field : layout.path) {
    if (field.is_required) parameters.push_back(parameter_for(field, "path"));
  }
  for (const Field& field : layout.query) parameters.push_back(parameter_for(field, "query"));
  const Json success = Json::Object{{"description", "Done."}, {"content", json_content(operation.reply)}};
  Json::Object described{{"operationId", camel_case(operation.name, false)},
                         {"summary", operation.summary},
                         {"tags", Json::Array{"chat"}},
                         {"parameters", std::move(parameters)},
                         {"responses", Json::Object{{"200", success}}}};
  if (layout.body.empty()) return described;
  described.emplace_back("requestBody", Json::Object{{"required", true}, {"content", json_content(layout.body)}});
  return described;
}

}  // namespace

Json description() {
  std::map<std::string, Json::Object> paths;
  for (const Operation& operation : all_operations()) {
    const HttpLayout layout(operation);
    Json::Object& item = paths[operation.path];
    if (item.empty() && layout.is_typed) item.emplace_back("x-typed", true);
    item.emplace_back(lower_case(operation.method), describe_operation(operation, layout));
  }
  const Json file = Json::Object{
      {"description", "The file."},
      {"content", Json::Object{{"text/plain", Json::Object{{"schema", Json::Object{{"type", "string"}}}}}}}};
  paths["/chat.proto"] = {{"get", Json::Object{{"operationId", "getChatProto"},
                                               {"summary", "Give the chat API's protobuf messages as a .proto file"},
                                               {"tags", Json::Array{"chat"}},
                                               {"responses", Json::Object{{"200", file}}}}}};
  Json::Object schemas;
  for (const Shape* shape : named_shapes())
    schemas.emplace_back(shape->name, schema_of_fields(shape->fields, shape->is_open));
  return Json::Object{{"x-errors", "problem"},
                      {"paths", Json::Object(paths.begin(), paths.end())},
                      {"components", Json::Object{{"schemas", std::move(schemas)}}}};
}

}  // namespace kindred::chat_api
