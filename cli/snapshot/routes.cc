#include "cli/snapshot/routes.h"

#include "mdc_repl/snapshot/bulk.h"
#include "mdc_repl/snapshot/copies.h"
#include "node/api/http/router.h"
#include "node/api/replies.h"
#include "node/node.h"
#include "proto/codec.h"

namespace kindred::snapshot {
namespace {

template <typename Request>
void add_route(http::Router& routes, const http::Demand& demand) {
  using Reply = typename Request::Reply;
  routes.add("POST", Request::kPath, demand, [](const http::ExchangePtr& exchange) {
    Result<Request> request = codec::decode<Request>(exchange->request().body);
    if (!request) return exchange->fail({ErrorCode::invalid, "the body is not a request of the kindred command"});
    answer(exchange->service(), *std::move(request),
           answering<Reply>(exchange, [](http::Exchange& client, const Reply& reply) {
             client.respond(http::typed_response("application/octet-stream", codec::encode(reply)));
           }));
  });
}

}  // namespace

void serve_bulk_requests(Node& node, http::Router& routes) {
  for (std::size_t index = 0; index < node.shard_count(); ++index) serve_copy_listings(node.shard(index));
  const http::Demand sees_all{Access::list, [](const http::Request&) {
                                return Rights{{Access::list}, {Access::read}};
                              }};
  add_route<GetCatalog>(routes, sees_all);
  add_route<ReadEntries>(routes, sees_all);
  add_route<InheritMarks>(routes, Access::administer);
  add_route<WriteEntries>(routes, Access::administer);
}

}  // namespace kindred::snapshot
