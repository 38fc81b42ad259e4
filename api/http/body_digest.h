#pragma once

#include "api/http/message.h"

namespace kindred::http {

// Fails if the request has a Content-MD5 header that its body does not match, as Riak's web server does.
Status check_body_digest(const Request& request);

}  // namespace kindred::http
