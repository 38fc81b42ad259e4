#pragma once

namespace kindred {

// What a route or message does to the cluster, and so what its caller must be allowed.
enum class Access { open, read, write, list, administer };

}  // namespace kindred
