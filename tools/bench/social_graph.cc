#include "tools/bench/social_graph.h"

#include <map>

#include "chat/jid.h"
#include "chat/roster_format.h"
#include "client/types/options.h"

namespace kindred {
namespace {

// Empty for whatever else the cluster stores.
std::optional<chat::Document> roster_in(const Object& object) {
  std::vector<std::string_view> values;
  for (const Sibling& sibling : object.siblings) {
    if (!sibling.is_tombstone(client::wall_clock())) values.emplace_back(sibling.content.value);
  }
  auto roster = chat::merge_siblings(chat::kRosterFormat, values);
  if (!roster || roster->count() == 0) return std::nullopt;
  return *std::move(roster);
}

// In a second pass, because a friend may come later in the snapshot.
Status link_friends(SocialGraph& graph, const std::map<std::string, std::size_t, std::less<>>& places) {
  for (SocialGraph::Player& player : graph.players) {
    const auto roster = chat::decode(chat::kRosterFormat, player.roster);
    if (!roster) return roster.error();
    for (const auto& [jid, entry] : roster->entries) {
      if (!entry.exists()) continue;
      if (player.jid.empty()) player.jid = player.key + "@" + std::string(chat::domain_of(jid));
      const auto known = places.find(std::string_view(jid).substr(0, jid.find('@')));
      if (known != places.end()) player.friends.push_back(known->second);
    }
    graph.friendships += player.friends.size();
  }
  return Ok{};
}

}  // namespace

Result<SocialGraph> build_social_graph(const std::function<Status(const ObjectVisitor&)>& for_each_object) {
  SocialGraph graph;
  std::map<std::string, std::size_t, std::less<>> places;
  const Status read = for_each_object([&](const std::string& key, const Object& object) {
    if (places.contains(key) || !chat::check_bare_jid(key + "@domain")) return;
    const auto roster = roster_in(object);
    if (!roster) return;
    auto stored = chat::encode(chat::kRosterFormat, *roster);
    if (!stored) return;
    places.emplace(key, graph.players.size());
    graph.players.push_back({.key = key, .roster = *std::move(stored)});
  });
  if (!read) return read.error();
  if (Status linked = link_friends(graph, places); !linked) return linked.error();
  return graph;
}

}  // namespace kindred
