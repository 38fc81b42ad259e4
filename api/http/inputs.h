#pragma once

#include <string>
#include <vector>

namespace kindred::http {

// A member that a route's JSON body may have. It may also be left out, or be null.
struct BodyMember {
  enum Kind { flag, text, integer, list, object };

  std::string name;
  Kind kind;
};

// All that a route reads of a request, besides its path. The router refuses a request that carries more, because a
// handler that passed over `dry_run=true` or If-Match would do what its caller did not ask for.
struct Inputs {
  std::vector<std::string> parameters;

  // The body must be empty, or a JSON object of up to 64 KiB that has only these members.
  std::vector<BodyMember> members;

  bool any_body = false;    // The handler checks the body itself, and `members` does not count.
  bool conditions = false;  // The handler honours If-Match and the other conditional headers.

  // The route is Riak's, whose clients send parameters that Kindred has no use for. Unknown ones are let through.
  bool from_riak = false;
};

}  // namespace kindred::http
