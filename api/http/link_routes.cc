#include "api/http/content_headers.h"
#include "api/http/escaping.h"
#include "api/http/parameters.h"
#include "api/http/routes.h"
#include "api/replies.h"
#include "base/ascii.h"
#include "base/text.h"
#include "node/service/link_walk.h"

namespace kindred::http {
namespace {

Result<LinkStep> step_in(std::string_view segment) {
  const auto malformed = [segment] {
    return Error{ErrorCode::invalid, "the link step " + quote(segment) +
                                         " must be BUCKET,TAG,KEEP, where _ matches any and KEEP is 0, 1 or _"};
  };
  // Some clients escape the commas too.
  const Result<std::string> whole =
      segment.find(',') == std::string_view::npos ? unescape(segment) : std::string(segment);
  if (!whole) return whole.error();
  const std::vector<std::string_view> parts = split(*whole, ",");
  if (parts.size() != 3 || (parts[2] != "0" && parts[2] != "1" && parts[2] != "_")) return malformed();
  const Result<std::string> bucket = unescape(parts[0]);
  const Result<std::string> tag = unescape(parts[1]);
  if (!bucket || !tag) return malformed();
  LinkStep step{.keep = parts[2] == "1"};
  if (parts[0] != "_") step.bucket = *bucket;
  if (parts[1] != "_") step.tag = *tag;
  return step;
}

void answer(Exchange& exchange, const LinkWalk& kept) {
  const Multipart steps(exchange.service().make_key());
  Response response = typed_response(steps.content_type());
  for (const std::vector<FoundObject>& reached : kept) {
    const Multipart objects(exchange.service().make_key());
    std::string parts;
    for (const FoundObject& found : reached)
      parts += located_parts(objects, exchange.request(), found.key, found.object);
    response.body += steps.part({{"Content-Type", objects.content_type()}}, parts + objects.end());
  }
  response.body += steps.end();
  exchange.respond(response);
}

void walk(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  std::vector<LinkStep> steps;
  for (const std::string& segment : request.rest) {
    Result<LinkStep> step = step_in(segment);
    if (!step) return exchange->fail(step.error());
    steps.push_back(*std::move(step));
  }
  steps.back().keep = true;
  Parameters parameters(request);
  const Duration timeout = parameters.timeout();
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  walk_links(exchange->service(), request.key(), std::move(steps), timeout, answering<LinkWalk>(exchange, answer));
}

// A step that names no bucket may lead into any of the default type.
Result<Rights> rights_for_walk(const Request& request) {
  Rights rights{{Access::read, request.type(), request.bucket().name}};
  for (const std::string& segment : request.rest) {
    const Result<LinkStep> step = step_in(segment);
    if (!step) return step.error();
    rights.push_back({Access::read, std::string(kDefaultType), step->bucket.value_or("")});
  }
  return rights;
}

}  // namespace

void add_link_routes(Router& routes) {
  routes.add_typed("GET", "/buckets/{bucket}/keys/{key}/*", {Access::read, rights_for_walk}, walk, {.from_riak = true});
  routes.add("GET", "/riak/{bucket}/{key}/*", {Access::read, rights_for_walk}, walk, {.from_riak = true});
}

}  // namespace kindred::http
