#pragma once

#include <type_traits>

#include "chat/store/documents.h"

namespace kindred::chat {

// Documents::update() for a change to a View, such as Roster, which is made of the document and `extras`. The change
// returns a Result, whose value this gives once the document is stored.
template <typename View, typename Change, typename... Extras,
          typename Outcome = std::remove_cvref_t<decltype(*std::declval<Change>()(std::declval<View&>(), kNever))>>
Async<Outcome> update_as(Documents& store, const std::string& key, IfUnread if_unread, Instant deadline,
                         const Change& change, const Extras&... extras) {
  Result<Outcome> outcome = Error{};
  const Documents::Change on_document = [&](Document& document, WallTime now) {
    View view(std::move(document), extras...);
    outcome = change(view, now);
    document = std::move(view).document();
    return ready(outcome ? Status(Ok{}) : Status(outcome.error()));
  };
  co_await store.update(key, if_unread, on_document, deadline);
  co_return std::move(outcome);
}

}  // namespace kindred::chat
