#pragma once

#include "api/http/multipart.h"
#include "crdt/object.h"
#include "node/service/shown_object.h"

// How an object's description travels in Riak's headers. Pure.
namespace kindred::http {

inline constexpr std::string_view kContextHeader = "X-Riak-Vclock";

// Takes the request's body as the value.
Result<Content> take_content(Request& request);

// Empty if there is none.
Result<std::string> context_in(const Request& request);

// Without parameters, and application/octet-stream if none was stored.
[[nodiscard]] std::string media_type_of(const Content& content);

// The paths of an object and of its links follow the form of the request.
[[nodiscard]] std::string path_of(const Request& request, const ObjectKey& key);

enum class SiblingForm { alone, in_multipart };

// All that describes one sibling, but for the context.
[[nodiscard]] Headers headers_of(const Request& request, const BucketId& bucket, const Sibling& sibling,
                                 SiblingForm form);

// Parts that stand for an object among others: one for each sibling, with its Location and the context.
[[nodiscard]] std::string located_parts(const Multipart& multipart, const Request& request, const ObjectKey& key,
                                        const ShownObject& object);

}  // namespace kindred::http
