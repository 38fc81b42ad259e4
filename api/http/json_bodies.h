#pragma once

#include "api/access.h"
#include "api/http/exchange.h"
#include "api/http/multipart.h"
#include "api/replies.h"

// JSON that several routes read or write alike.
namespace kindred::http {

// Answers {"props":{...}}, or the error.
void respond_with_properties(Exchange& exchange, const Result<Json>& properties);

// What a body of {"props":{...}} holds. If there is none, the request has been answered.
[[nodiscard]] std::optional<Json> properties_in(Exchange& exchange);

// For a route that takes such a body, and sets the properties of the {bucket} or else the {type} in its pattern.
[[nodiscard]] Rights rights_to_set_properties(const Request& request);

// Python's client cuts a stream of JSON objects at each closing brace, so this escapes those inside strings. The value
// must hold no object.
[[nodiscard]] std::string without_braces(const Json& value);

// These start a stream of JSON objects, bare or as the parts of a multipart body. As in Riak, the status is 200
// whatever happens next, and a failure is a last object {"error":...}. Python's client hangs on any other ending.
void begin_json_objects(Exchange& exchange);
[[nodiscard]] Multipart begin_json_parts(Exchange& exchange);

// Answers with one JSON document that holds a list of any length, which is sent as its pages come. `opening` is the
// text before the list, `closing(last_page)` gives that after it, and `render(item)` gives an item's.
template <typename Item, typename Render, typename Closing>
void send_json_list(const ExchangePtr& exchange, Pages<Item> pages, std::string opening, Render render,
                    Closing closing) {
  exchange->begin_stream(typed_response(kJson));
  send_pages(exchange, std::move(pages), [opening = opening + '[', render, closing](Page<Item> page) mutable {
    std::string text;
    for (const Item& item : page.items) text += (opening.empty() ? "," : std::exchange(opening, {})) + render(item);
    return page.last ? text + opening + ']' + closing(page) : text;
  });
}

}  // namespace kindred::http
