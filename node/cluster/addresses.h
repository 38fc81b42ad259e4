#pragma once

#include "node/cluster/view.h"

namespace kindred {

// Where a member listens now. Each member keeps its own up to date, as a setting.
struct Addresses {
  std::string peer;
  std::string pb;
  std::string http;

  bool operator==(const Addresses&) const = default;
};

[[nodiscard]] Addresses addresses_of(const ClusterView& view, const Member& member);
[[nodiscard]] SettingChange announce_addresses(NodeId node, const Addresses& addresses);

}  // namespace kindred
