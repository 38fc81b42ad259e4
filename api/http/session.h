#pragma once

#include "api/http/router.h"
#include "api/session.h"

namespace kindred::http {

[[nodiscard]] std::unique_ptr<Session> new_session(Service& service, const Router& router);

}  // namespace kindred::http
