#pragma once

#include <vector>

#include "base/json.h"
#include "crdt/datatypes/operation.h"

// Data types' operations and values as Riak's HTTP API spells them.
namespace kindred::http {

// A "context" member of the whole operation is passed over.
Result<std::vector<datatypes::Edit>> edits_in(const Json& operation, datatypes::Kind kind);

[[nodiscard]] Json reading_json(const datatypes::Reading& reading);

}  // namespace kindred::http
