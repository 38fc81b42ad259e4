#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "node/api/access.h"
#include "node/api/http/exchange.h"

namespace kindred {
class Node;
}

namespace kindred::http {

// It runs on the loop of the shard that has the connection.
using Handler = std::function<void(const ExchangePtr& exchange)>;

// Which handler takes which method and path. Once it is filled, any thread may dispatch through it.
class Router {
 public:
  // In a pattern, {name} captures one segment and a final * takes all that are left, at least one. The first route
  // that matches counts. GET also serves HEAD.
  void add(std::string_view method, std::string_view pattern, Access access, Handler handler);

  // Adds the pattern as it is, and behind /types/{type}.
  void add_typed(std::string_view method, std::string_view pattern, Access access, const Handler& handler);

  // Every request passes through here.
  void dispatch(const ExchangePtr& exchange) const;

 private:
  struct Route {
    std::string method;
    std::vector<std::string> pattern;
    Access access;
    Handler handler;
  };

  std::vector<Route> routes_;
};

// For work that belongs to the first shard's loop, such as Admin's: `handle` runs there, and calls `done` there.
[[nodiscard]] Handler on_first_shard(Node& node, std::function<void(const Request&, Callback<Response> done)> handle);

}  // namespace kindred::http
