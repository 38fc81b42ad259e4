#pragma once

namespace kindred {

// Which of this machine's users a port serves when it asks for no password or key. Root is always among them.
enum class LocalTrust {
  own_user,   // The user that the node runs as.
  own_group,  // That user, and the members of the group that the node runs as.
  anybody,    // Whoever can reach the port, from other machines too.
};

}  // namespace kindred
