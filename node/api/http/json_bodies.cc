#include "node/api/http/json_bodies.h"

#include "node/service/property_schema.h"

namespace kindred::http {

void respond_with_properties(Exchange& exchange, const Result<Json>& properties) {
  if (!properties) return exchange.fail(properties.error());
  exchange.respond(json_response(Json::Object{{"props", *properties}}));
}

std::optional<Json> properties_in(Exchange& exchange) {
  const Request& request = exchange.request();
  if (request.media_type() != kJson) {
    exchange.respond(text_response(415, "properties must be sent with Content-Type: application/json"));
    return std::nullopt;
  }
  const Result<Json> body =
      request.body.size() > kLargestProperties ? properties_too_large() : Json::parse(request.body);
  if (body) return (*body)["props"];
  exchange.fail(body.error());
  return std::nullopt;
}

}  // namespace kindred::http
