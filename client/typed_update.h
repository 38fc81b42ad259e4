#pragma once

#include <type_traits>

#include "client/document_store.h"

namespace kindred::client {

// DocumentStore::update() for a change to a View, such as chat::Roster, which is made of the document and `extras`.
// Gives what the change returned, once that is stored.
template <typename View, typename Change, typename... Extras>
auto update_as(DocumentStore& store, const std::string& key, IfUnread if_unread, Deadline deadline, Change change,
               const Extras&... extras) -> std::invoke_result_t<Change, View&, WallTime> {
  std::optional<std::invoke_result_t<Change, View&, WallTime>> outcome;
  const auto on_document = [&](chat::Document& document, WallTime now) -> Status {
    View view(std::move(document), extras...);
    outcome = change(view, now);
    document = std::move(view).document();
    if (!*outcome) return outcome->error();
    return Ok{};
  };
  if (Status stored = store.update(key, if_unread, on_document, deadline); !stored) return stored.error();
  return *std::move(outcome);
}

template <typename View, typename... Extras>
Result<View> viewed_as(Result<chat::Document> document, const Extras&... extras) {
  if (!document) return document.error();
  return View(*std::move(document), extras...);
}

}  // namespace kindred::client
