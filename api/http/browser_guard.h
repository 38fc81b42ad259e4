#pragma once

#include "api/access.h"
#include "api/http/message.h"

namespace kindred {
class Caller;
}

// What keeps a page of another site from using an operator's browser, which can reach loopback and may hold a login.
namespace kindred::http {

// Refuses a request that such a page caused, except for following a link to a route that shows no data.
Status check_site(const Request& request, Access access);

// Stops DNS rebinding: refuses a host name that such a page could have pointed at this node. With TLS, the browser's
// check of the certificate does that.
Status check_host(const Request& request, Caller& caller);

// The header lines that keep a browser from running a body, such as a stored page, with the node's origin. A response
// with a policy of its own keeps that.
[[nodiscard]] std::string_view sandbox_headers_for(const Response& response);

}  // namespace kindred::http
