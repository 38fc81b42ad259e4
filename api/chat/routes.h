#pragma once

#include "api/http/router.h"
#include "api/pb/router.h"

namespace kindred::chat_api {

void add_routes(http::Router& routes);
void add_messages(pb::Router& messages);

// The routes as a part of the OpenAPI description.
[[nodiscard]] Json description();

// The messages as a .proto file.
[[nodiscard]] std::string proto_file();

}  // namespace kindred::chat_api
