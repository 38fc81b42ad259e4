#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "node/api/access.h"
#include "node/api/pb/exchange.h"

namespace kindred::pb {

// The body lasts only until the handler returns. See decoded() in messages.h.
using Handler = std::function<void(const ExchangePtr& exchange, std::string_view body)>;

// Which handler takes which message code. Once it is filled, any thread may dispatch through it.
class Router {
 public:
  void add(riak::Code code, Access access, Handler handler);

  // Every request passes through here.
  void dispatch(const ExchangePtr& exchange, const riak::Frame& frame) const;

 private:
  struct Route {
    Access access;
    Handler handler;
  };

  std::map<riak::Code, Route> routes_;
};

}  // namespace kindred::pb
