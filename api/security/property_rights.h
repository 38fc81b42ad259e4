#pragma once

#include "api/access.h"
#include "base/json.h"

namespace kindred {

[[nodiscard]] Right right_to_submit_to(const std::string& destination);

// `own` is the right to the bucket or type whose properties are set. Naming a destination there turns its writes into
// jobs, and so needs the right to submit them too.
[[nodiscard]] Rights rights_for_properties(Right own, const Json& wanted);

}  // namespace kindred
