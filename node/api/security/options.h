#pragma once

#include <string>
#include <vector>

#include "node/runtime/real/local_trust.h"

namespace kindred {

struct SecurityOptions {
  // PEM files. With them, both client ports demand TLS and a login.
  std::string certificate_file;
  std::string key_file;

  // Of this node's own user `root`, who does not exist if it is empty.
  std::string root_password;

  // Names by which plain HTTP may reach this node, besides those that no other site could give it.
  std::vector<std::string> http_names;

  // A port with no logins or key serves whoever can reach it.
  bool insecure = false;

  [[nodiscard]] bool is_on() const { return !certificate_file.empty(); }

  // Who may use the client ports. With logins, anybody may try one.
  [[nodiscard]] LocalTrust client_trust() const {
    return is_on() || insecure ? LocalTrust::anybody : LocalTrust::own_group;
  }

  // Who may use a peer port that has no link key. With logins, it must not be the group's way round them.
  [[nodiscard]] LocalTrust peer_trust() const {
    if (insecure) return LocalTrust::anybody;
    return is_on() ? LocalTrust::own_user : LocalTrust::own_group;
  }
};

}  // namespace kindred
