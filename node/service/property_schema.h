#pragma once

#include <string>

#include "base/json.h"
#include "node/service/bucket_rules.h"
#include "node/view/config.h"

// Which bucket properties there are, their defaults, and what may be set. Pure.
namespace kindred {

// Front ends refuse a longer request before they parse it.
inline constexpr std::size_t kLargestProperties = std::size_t{64} * 1024;
[[nodiscard]] Error properties_too_large();

// Every property that has a value for a bucket of this type, or for the type itself, as a JSON object.
[[nodiscard]] Json with_defaults(const std::string& type, const Properties& stored);

// What to store so that `wanted`, a JSON object, applies on top of `stored`; or why it cannot. Names that are only
// ever shown, and fixed properties at their present value, are passed over, so a client may send back what it read.
Result<Properties> check_property_changes(const std::string& type, const Properties& stored, const Json& wanted);

// The same for a type that is being created.
Result<Properties> check_initial_properties(const std::string& type, const Json& wanted);

// A property's number, or the one that its quorum word stands for.
[[nodiscard]] std::uint32_t count_or_quorum(const Json& value);

// From the result of with_defaults(). It leaves `keeps_siblings` to the function of that name, which scans also use.
[[nodiscard]] BucketRules rules_from(const Json& properties);

}  // namespace kindred
