#include "node/view/addresses.h"

#include <algorithm>

#include "proto/codec.h"

namespace kindred {
namespace {

SettingKey key_for(NodeId node) { return {"address", std::to_string(static_cast<std::uint64_t>(node))}; }

}  // namespace

Addresses addresses_of(const ClusterView& view, const Member& member) {
  const std::string* setting = view.settings->find(key_for(member.id));
  Addresses addresses;
  return setting != nullptr && codec::Reader(*setting).read(addresses)
             ? addresses
             : Addresses{.peer = member.address, .votes_on_claims = true};
}

SettingChange announce_addresses(NodeId node, const Addresses& addresses) {
  return {key_for(node), codec::encode(addresses)};
}

bool all_vote_on_claims(const ClusterView& view) {
  return std::ranges::all_of(view.config->members,
                             [&view](const Member& member) { return addresses_of(view, member).votes_on_claims; });
}

bool is_move_unconfirmed(const SettingsTable& settings) { return settings.find({kUnconfirmedMove}) != nullptr; }

Settings unconfirmed_move(const SettingsTable& present, bool unconfirmed) {
  const SettingKey key{kUnconfirmedMove};
  Settings change;
  change.entries[key].stamp = present.at(key).stamp + 1;
  if (unconfirmed) change.entries[key].value = "";
  return change;
}

}  // namespace kindred
