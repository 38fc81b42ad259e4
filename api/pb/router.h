#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "api/access.h"
#include "api/pb/exchange.h"

namespace kindred::pb {

// The body lasts only until the handler returns. See decoded() in messages.h.
using Handler = std::function<void(const ExchangePtr& exchange, std::string_view body)>;

// What a request needs of a message's access, by the names in its body.
using RightsRule = std::function<Result<Rights>(Exchange& exchange, std::string_view body, Access access)>;

struct HandlerWithRights {
  Handler handle;
  RightsRule rule;
};

// Which handler takes which message code. Once it is filled, any thread may dispatch through it.
class Router {
 public:
  struct Route {
    Access access;
    HandlerWithRights handler;
    bool parses_body = true;
  };

  // With no rule, the caller needs that access to the whole cluster, and the message has little or no body.
  void add(riak::Code code, Access access, Handler handler);
  void add(riak::Code code, Access access, HandlerWithRights handler);

  // Every request passes through here, and reaches its handler only if its caller is allowed.
  void dispatch(const ExchangePtr& exchange, const riak::Frame& frame) const;

  [[nodiscard]] const std::map<riak::Code, Route>& all() const { return routes_; }

 private:
  std::map<riak::Code, Route> routes_;
};

}  // namespace kindred::pb
