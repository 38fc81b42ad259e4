#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ring/layout.h"

namespace kindred {

// A path whose first part names the duty that owns it, such as {"bucket", type, name, property}.
using SettingKey = std::vector<std::string>;

struct SettingChange {
  SettingKey key;
  std::optional<std::string> value;  // Empty to remove the setting.
};

struct Setting {
  std::uint64_t stamp = 0;  // Above every stamp that its author had seen for the key.
  std::optional<std::string> value;

  auto operator<=>(const Setting&) const = default;
};

// Small facts that every member keeps and that need no agreement. They spread by gossip, and for each key the
// greatest Setting wins.
struct Settings {
  std::map<SettingKey, Setting> entries;

  // Null if it is not set.
  [[nodiscard]] const std::string* find(const SettingKey& key) const;

  // The settings whose key starts with `prefix`, by the rest of their key.
  [[nodiscard]] std::map<SettingKey, std::string> below(const SettingKey& prefix) const;
};

}  // namespace kindred
