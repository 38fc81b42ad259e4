#pragma once

#include "api/http/inputs.h"
#include "api/http/message.h"

namespace kindred::http {

// Fails if the request carries a parameter, a condition or a body that a route with these inputs would pass over.
Status check_inputs(const Request& request, const Inputs& inputs);

}  // namespace kindred::http
