#pragma once

namespace kindred {
class Node;
namespace http {
class Router;
}
}  // namespace kindred

namespace kindred::snapshot {

// Has the node answer the requests of mdc_repl/snapshot/messages.h. Call it before the node's loops start.
void serve_bulk_requests(Node& node, http::Router& routes);

}  // namespace kindred::snapshot
