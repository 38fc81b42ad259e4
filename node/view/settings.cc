#include "node/view/settings.h"

#include <algorithm>

namespace kindred {

const std::string* Settings::find(const SettingKey& key) const {
  const auto entry = entries.find(key);
  return entry == entries.end() || !entry->second.value ? nullptr : &*entry->second.value;
}

std::map<SettingKey, std::string> Settings::below(const SettingKey& prefix) const {
  std::map<SettingKey, std::string> found;
  for (auto entry = entries.lower_bound(prefix); entry != entries.end(); ++entry) {
    const auto& [key, setting] = *entry;
    const auto [unmatched, rest] = std::mismatch(prefix.begin(), prefix.end(), key.begin(), key.end());
    if (unmatched != prefix.end()) break;
    if (setting.value) found.emplace(SettingKey(rest, key.end()), *setting.value);
  }
  return found;
}

}  // namespace kindred
