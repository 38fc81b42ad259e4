#include "node/cluster/addresses.h"

#include "proto/codec.h"

namespace kindred {
namespace {

SettingKey key_for(NodeId node) { return {"address", std::to_string(static_cast<std::uint64_t>(node))}; }

}  // namespace

Addresses addresses_of(const ClusterView& view, const Member& member) {
  const std::string* setting = view.settings->find(key_for(member.id));
  Addresses addresses;
  return setting != nullptr && codec::Reader(*setting).read(addresses) ? addresses : Addresses{member.address};
}

SettingChange announce_addresses(NodeId node, const Addresses& addresses) {
  return {key_for(node), codec::encode(addresses)};
}

}  // namespace kindred
