#include "cli/properties.h"

#include <fmt/core.h>

namespace kindred {

Result<Json> parse_properties(const std::string& argument) {
  const std::string shape = R"(PROPS must look like '{"props":{"n_val":3}}')";
  const Result<Json> parsed = Json::parse(argument);
  if (!parsed) return Error{ErrorCode::invalid, "PROPS: " + parsed.error().message + " " + shape};
  if ((*parsed)["props"].if_object() != nullptr) return (*parsed)["props"];
  return Error{ErrorCode::invalid, shape};
}

void print_properties(const Json& properties) {
  if (properties.if_object() == nullptr) return;
  for (const auto& [name, value] : *properties.if_object()) fmt::print("{}: {}\n", name, value.dump());
}

}  // namespace kindred
