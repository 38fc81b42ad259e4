#pragma once

#include <variant>

#include "api/chat/operation.h"

namespace kindred {
class Caller;
class Service;
}  // namespace kindred

// What the two front ends share.
namespace kindred::chat_api {

// The reply as a JSON object, or why there is none.
using Outcome = std::variant<std::string, BadInput>;

// `names` needs only the fields that name buckets and their type.
[[nodiscard]] Rights rights_for(const Operation& operation, const Json& names, Access access);

[[nodiscard]] Error request_too_large(const Operation& operation);

struct Request {
  const Operation& operation;
  Json fields;        // They have passed check_object().
  std::size_t bytes;  // Of the request as it was sent.

  // Turns the reply into the front end's encoding, off the loop if it is large. Null to keep the JSON.
  std::string (*encode)(const Operation& operation, std::string reply) = nullptr;
};

// The caller's grants have been checked for the operation's access.
void serve(Service& service, const Caller& caller, Request request, std::function<void(Outcome)> done);

// A request that has been read and checked.
using Parsed = std::variant<Json, BadInput>;

}  // namespace kindred::chat_api
