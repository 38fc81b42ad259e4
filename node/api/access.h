#pragma once

namespace kindred {

// What a route or message does to the cluster, and so what its caller must be allowed.
enum class Access {
  open,     // Anybody.
  user,     // Anybody who has logged in.
  monitor,  // Health and figures, which may name keys but hold no value.
  read,
  write,
  list,
  administer,  // Includes all the others.
};

}  // namespace kindred
