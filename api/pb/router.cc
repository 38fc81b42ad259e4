#include "api/pb/router.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/security/caller.h"
#include "node/service/service.h"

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

void Router::add(riak::Code code, Access access, Handler handler) {
  add(code, access, HandlerWithRights{std::move(handler), [](Exchange&, std::string_view, Access needed) {
                                        return Rights{{needed}};
                                      }});
  routes_[code].parses_body = false;
}

void Router::add(riak::Code code, Access access, HandlerWithRights handler) {
  routes_[code] = {access, std::move(handler)};
}

void Router::dispatch(const ExchangePtr& exchange, const riak::Frame& frame) const {
  const auto route = routes_.find(frame.code);
  if (route == routes_.end()) return exchange->reject(unknown(static_cast<int>(frame.code)));
  if (exchange->may_be_other_protocol() && !route->second.parses_body) {
    return exchange->reject({ErrorCode::invalid, fmt::format("a message with code {} cannot be {} bytes long",
                                                             static_cast<int>(frame.code), frame.body.size())});
  }
  const Access access = route->second.access;
  const HandlerWithRights& handler = route->second.handler;
  if (const Caller& caller = exchange->caller(); caller.must_log_in()) {
    const Status allowed = caller.check(access, [&] { return handler.rule(*exchange, frame.body, access); });
    // Hanging up makes a client's pool log in afresh, where it would otherwise keep a connection that is of no use.
    if (!allowed && caller.user() == nullptr) return exchange->fail_and_close(allowed.error());
    if (!allowed) return exchange->fail(allowed.error());
  }
  if (const Status room = is_for_data(access) ? exchange->service().load_shedder().admit() : Ok{}; !room) {
    // The rule parses the request, which says whether it wants typed errors.
    const Result<Rights> parsed = handler.rule(*exchange, frame.body, access);
    return parsed ? exchange->fail(room.error()) : exchange->reject(parsed.error());
  }
  handler.handle(exchange, frame.body);
}

}  // namespace kindred::pb
