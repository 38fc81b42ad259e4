#pragma once

#include <string>
#include <vector>

#include "base/json.h"

// Which bucket types there are. Creating and deleting one need a majority of the members.
namespace kindred {

class Service;

// `default` first, then by name.
Result<std::vector<std::string>> list_types(Service& service);

// The type is active when `done` is called. ErrorCode::conflict if it exists.
void create_type(Service& service, const std::string& name, const Json& properties, Callback<Ok> done);

// ErrorCode::conflict while the type has a live key.
void delete_type(Service& service, const std::string& name, Callback<Ok> done);

}  // namespace kindred
