#include "node/api/pb/router.h"

#include <fmt/core.h>

#include <algorithm>

namespace kindred::pb {
namespace {

// The part of Riak that a request belongs to, if it is one that Kindred does not have.
std::string_view absent_feature(int code) {
  const auto among = [code](std::initializer_list<int> codes) { return std::ranges::count(codes, code) > 0; };
  if (among({27, 54, 56, 57, 58, 60})) return "full-text search";
  if (among({90, 92, 94, 96, 98, 100, 104})) return "time series";
  return code == 40 ? "Riak CS folds" : "";
}

Error unknown(int code) {
  const std::string_view feature = absent_feature(code);
  return {ErrorCode::unsupported, fmt::format("Unknown message code: {}{}{}", code,
                                              feature.empty() ? "" : "; Kindred does not support ", feature)};
}

}  // namespace

void Router::add(riak::Code code, Access access, Handler handler) { routes_[code] = {access, std::move(handler)}; }

void Router::dispatch(const ExchangePtr& exchange, const riak::Frame& frame) const {
  const auto route = routes_.find(frame.code);
  if (route == routes_.end()) return exchange->fail(unknown(static_cast<int>(frame.code)));
  route->second.handler(exchange, frame.body);
}

}  // namespace kindred::pb
