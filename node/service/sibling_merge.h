#pragma once

#include <string_view>

#include "node/replica/apply.h"

namespace kindred {

// Guards against sibling explosion. If `object` is near a limit and `kind` names a kind of chat document,
// replaces the live siblings that `earlier` covers with their merge, under a new dot. One that cannot be read stays,
// as does one that is too large to read on the loop.
void merge_if_crowded(std::string_view kind, const VectorClock& earlier, const Issuer& issuer, Object& object);

}  // namespace kindred
