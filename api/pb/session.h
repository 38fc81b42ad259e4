#pragma once

#include "api/pb/router.h"
#include "api/session.h"

namespace kindred::pb {

[[nodiscard]] std::unique_ptr<Session> new_session(Service& service, const Router& router);

}  // namespace kindred::pb
