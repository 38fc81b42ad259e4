#pragma once

#include <vector>

#include "cli/serve_options.h"

namespace kindred {

// The flags of `serve` that guard its client ports.
[[nodiscard]] std::vector<Option> security_flags();

// Sets `options.security`, once the rest is read. It fails if a port would be open beyond this machine with nothing
// to guard it, unless --insecure was given.
Status read_security(const Arguments& arguments, ServerOptions& options);

}  // namespace kindred
