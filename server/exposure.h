#pragma once

#include "server/options.h"

namespace kindred {

// Notes in `exposure` the ports that would serve anybody without a login or key. Any is an error, unless --insecure.
Status check_exposure(ServerOptions& options);

}  // namespace kindred
