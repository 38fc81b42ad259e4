#include "client/detail/router.h"

#include <algorithm>
#include <map>
#include <span>

#include "client/detail/random.h"
#include "proto/riak/cluster_map.pb.h"
#include "ring/layout.h"

namespace kindred::client {

struct Router::Map {
  struct Node {
    std::shared_ptr<Endpoint> endpoint;  // Null if its address is not known.
    bool up = true;
    bool member = false;
  };

  std::vector<Node> nodes;  // The members in the reply's order, then the given addresses that are not theirs.
  std::vector<std::uint32_t> owners;
  std::map<std::string, std::uint32_t> prefixes;
  std::map<BucketId, std::uint32_t> copies;

  [[nodiscard]] std::span<const std::uint32_t> owners_of(const ObjectKey& key) const {
    const auto prefix = prefixes.find(key.bucket.type);
    auto n_val = copies.find(key.bucket);
    if (n_val == copies.end()) n_val = copies.find({key.bucket.type, ""});
    const std::size_t width = owners.size() / kArcCount;
    return std::span(owners).subspan(arc_of(key, prefix != prefixes.end() ? prefix->second : 0) * width,
                                     std::min(width, n_val != copies.end() ? n_val->second : kDefaultCopies));
  }
};

Router::Router(const ClientOptions& options, const Dialer& dialer)
    : options_(options), dialer_(dialer), turn_(random_number()), map_(std::make_shared<Map>()) {
  learn({});
}

Router::Endpoints Router::candidates(const std::optional<ObjectKey>& key) {
  struct Rank {
    bool unreachable;
    bool not_member;
    bool not_owner;
    bool remote;
    std::size_t place;
    auto operator<=>(const Rank&) const = default;
  };
  const auto known = map();
  const auto owners = key ? known->owners_of(*key) : std::span<const std::uint32_t>();
  const Instant now = from_now();
  const std::size_t turn = turn_++;
  std::map<Rank, std::shared_ptr<Endpoint>> ranked;
  for (std::size_t i = 0; i < known->nodes.size(); ++i) {
    const Map::Node& node = known->nodes[i];
    if (!node.endpoint) continue;
    const std::size_t place = std::ranges::find(owners, i) - owners.begin();
    const bool owner = node.member && place < owners.size();
    const Rank rank{.unreachable = !node.up || node.endpoint->failed_lately(now),
                    .not_member = !node.member,
                    .not_owner = !owner,
                    .remote = !node.endpoint->is_local(),
                    .place = owner ? place : (i + turn) % known->nodes.size()};
    ranked.emplace(rank, node.endpoint);
  }
  Endpoints endpoints;
  for (auto& [rank, endpoint] : ranked) endpoints.push_back(std::move(endpoint));
  return endpoints;
}

void Router::learn(const riak::ClusterMapResp& reply) {
  const auto known = map();
  auto next = std::make_shared<Map>();
  for (const auto& member : reply.members()) {
    next->nodes.push_back({endpoint_at(member.pb_address(), *known), member.up(), true});
  }
  // The given addresses stay, in case the members' own cannot be reached from here or have all changed.
  for (const std::string& address : options_.nodes) {
    auto endpoint = endpoint_at(address, *known);
    if (std::ranges::count(next->nodes, endpoint, &Map::Node::endpoint) == 0) next->nodes.push_back({endpoint});
  }
  next->owners.assign(reply.owners().begin(), reply.owners().end());
  for (const auto& prefix : reply.prefixes()) next->prefixes[prefix.type()] = prefix.bytes();
  for (const auto& copies : reply.copies()) next->copies[{copies.type(), copies.bucket()}] = copies.n_val();

  const std::lock_guard lock(mutex_);
  map_ = std::move(next);
}

std::shared_ptr<const Router::Map> Router::map() {
  const std::lock_guard lock(mutex_);
  return map_;
}

std::shared_ptr<Endpoint> Router::endpoint_at(const std::string& address, const Map& known) const {
  const auto parsed = Address::parse(address);
  if (!parsed || parsed->is_wildcard()) return nullptr;
  for (const Map::Node& node : known.nodes) {
    if (node.endpoint && node.endpoint->address() == *parsed) return node.endpoint;
  }
  return std::make_shared<Endpoint>(*parsed, options_, dialer_);
}

}  // namespace kindred::client
