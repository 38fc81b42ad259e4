#pragma once

#include "base/json.h"
#include "delivery/destination.h"

namespace kindred::delivery {

// The destination after the body of a PUT has been applied to its `present` definition. What the body leaves out stays
// as it is, header by header. Null removes the secret, the certificates, one header or all of them.
//
// No error repeats the URL, a header's value or the secret.
Result<Destination> apply_definition(const std::string& name, std::optional<Destination> present, const Json& body);

}  // namespace kindred::delivery
