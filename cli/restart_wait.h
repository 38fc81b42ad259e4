#pragma once

#include <optional>

#include "cli/node_api.h"

namespace kindred {

// Returns once stopping any one member would leave every key with all of its other copies: all members are up, none is
// stopping, and no hints or transfers are pending. Meanwhile it says on stderr what it waits for.
// Gives the status that showed it.
Result<Json> wait_until_a_member_may_stop(const NodeApi& node, std::optional<Duration> timeout);

}  // namespace kindred
