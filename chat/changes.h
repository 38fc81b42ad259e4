#pragma once

#include "chat/document.h"

// Compares a document before and after a change, to decide how the change is written.
namespace kindred::chat {

// Whether the change must be made again to a copy that a majority confirms. A change that altered nothing has no stamp,
// and so would lose to one that this copy lacks. So might any change to a document whose times are ahead of `now`.
[[nodiscard]] bool depends_on_fresh_copy(const Document& before, const Document& after, WallTime now);

// Leaves only what differs from `before`, for a write that stands beside the siblings that hold the rest.
void keep_only_changes(const Document& before, Document& after);

}  // namespace kindred::chat
