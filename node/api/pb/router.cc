#include "node/api/pb/router.h"

#include <fmt/core.h>

namespace kindred::pb {
namespace {

// Parts of Riak that Kindred does not have.
struct AbsentFeature {
  int first_code;
  int last_code;
  std::string_view name;
};

constexpr AbsentFeature kAbsentFeatures[] = {
    {27, 28, "full-text search"},
    {40, 41, "Riak CS folds"},
    {54, 60, "full-text search"},
    {90, 104, "time series"},
};

Error unknown(int code) {
  for (const AbsentFeature& feature : kAbsentFeatures) {
    if (code < feature.first_code || code > feature.last_code) continue;
    return {ErrorCode::unsupported,
            fmt::format("Unknown message code: {}; Kindred does not support {}", code, feature.name)};
  }
  return {ErrorCode::unsupported, fmt::format("Unknown message code: {}", code)};
}

}  // namespace

void Router::add(riak::Code code, Access access, Handler handler) { routes_[code] = {access, std::move(handler)}; }

void Router::dispatch(const ExchangePtr& exchange, const riak::Frame& frame) const {
  const auto route = routes_.find(frame.code);
  if (route == routes_.end()) return exchange->fail(unknown(static_cast<int>(frame.code)));
  route->second.handler(exchange, frame.body);
}

}  // namespace kindred::pb
