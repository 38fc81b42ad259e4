#pragma once

#include <string>
#include <vector>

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
};

}  // namespace kindred
