#pragma once

#include <string>

#include "base/json.h"

// The properties of types and buckets, on the command line.
namespace kindred {

// The object inside a PROPS argument, which is {"props":{...}}.
Result<Json> parse_properties(const std::string& argument);

void print_properties(const Json& properties);

}  // namespace kindred
