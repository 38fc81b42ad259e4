#include "api/monitor/readings.h"
#include "api/monitor/routes.h"
#include "node/store/store.h"
#include "node/view/view.h"

namespace kindred::http {
namespace {

// Why the shard cannot serve, or empty if it can. These routes need no login, so the text has no details.
std::string_view why_not_ready(Shard& shard) {
  if (!shard.context().view->ready()) return "not a member of a cluster yet, or no longer";
  if (shard.store() != nullptr && shard.store()->halted()) return "setting its data aside";
  return {};
}

// Every shard is asked in either case, so a loop that is stuck leaves the probe unanswered.
Handler probe(Node& node, bool must_serve) {
  return on_first_shard(node, [&node, must_serve](const Request&, const Callback<Response>& done) {
    read_each_shard<std::string_view>(node, why_not_ready, [must_serve, done](const auto& obstacles) {
      for (const std::string_view obstacle : obstacles) {
        if (must_serve && !obstacle.empty()) return done(text_response(503, obstacle));
      }
      done(text_response(200, "OK"));
    });
  });
}

}  // namespace

void add_health_routes(Router& routes, Node& node) {
  routes.add("GET", "/health/live", Access::open, probe(node, false));
  routes.add("GET", "/health/ready", Access::open, probe(node, true));
}

}  // namespace kindred::http
