#pragma once

#include "api/http/inputs.h"
#include "api/http/message.h"

namespace kindred::http {

struct BadInput {
  Error error;
  std::string field;  // The parameter or body member at fault, if there is one.
};

// Finds a parameter, a condition or a body that a route with these inputs would pass over.
[[nodiscard]] std::optional<BadInput> check_inputs(const Request& request, const Inputs& inputs);

// The same for the members of an object within a body.
[[nodiscard]] std::optional<BadInput> check_members(const Json::Object& given, const std::vector<BodyMember>& members);

}  // namespace kindred::http
