#pragma once

#include <vector>

#include "base/result.h"
#include "crdt/datatypes/operation.h"

// Between Riak's messages about data types and Kindred's own types.
namespace kindred::riak {

class DtFetchResp;
class DtOp;
class DtUpdateResp;

Result<std::vector<datatypes::Edit>> edits_in(const DtOp& operation);

// Sets the type, and the value if there is one.
void fill_message(DtFetchResp& message, datatypes::Kind kind, const std::optional<datatypes::Reading>& reading);

void fill_message(DtUpdateResp& message, const datatypes::Reading& reading);

// Absent if the key has no value.
[[nodiscard]] std::optional<datatypes::Reading> reading_in(const DtFetchResp& message);

}  // namespace kindred::riak
