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

  // The body must be empty, or a JSON object that has only these members. Parsed JSON can be many times the size of
  // its text, so that is limited.
  std::vector<BodyMember> members;
  std::size_t largest_body = std::size_t{64} * 1024;

  bool any_body = false;    // The handler checks the body itself, and `members` does not count.
  bool conditions = false;  // The handler honours If-Match and the other conditional headers.

  // The route is Riak's, whose clients send parameters that Kindred has no use for. Unknown ones are let through.
  bool from_riak = false;

  bool problems = false;  // Its errors are application/problem+json, and not a line of text.
};

}  // namespace kindred::http
