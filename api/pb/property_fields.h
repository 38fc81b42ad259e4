#pragma once

#include "base/json.h"

namespace kindred::riak {
class RpbBucketProps;
}

// Between RpbBucketProps and the JSON object that the service speaks.
namespace kindred::pb {

// Only with `with_others` do the properties that Riak has no field for go into `others`.
void fill_properties(riak::RpbBucketProps& message, const Json& properties, bool with_others);

Result<Json> properties_in(const riak::RpbBucketProps& message);

}  // namespace kindred::pb
