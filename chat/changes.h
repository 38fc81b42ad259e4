#pragma once

#include "chat/document.h"

// Compares a document before and after a change, to decide how the change is written.
namespace kindred::chat {

// Whether the change must be repeated on a majority read, because it could lose to a write that this copy lacks. That
// is so if it altered nothing and so got no timestamp, or if the document's timestamps are ahead of `now`.
[[nodiscard]] bool depends_on_fresh_copy(const Document& before, const Document& after, WallTime now);

// Leaves only what differs from `before`, for a write that stands beside the siblings that hold the rest.
void keep_only_changes(const Document& before, Document& after);

}  // namespace kindred::chat
