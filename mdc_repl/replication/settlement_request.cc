#include "mdc_repl/replication/settlement_request.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "mdc_repl/replication/linked_removals.h"
#include "node/peer/async_call.h"

namespace kindred::replication {
namespace {

using Positions = std::vector<std::uint32_t>;

// Within a cluster: of which keys does this owner hold anything else than is expected, fsynced?
struct Examine {
  enum class Expected : std::uint8_t {
    tombstones,     // Just these. Anything more is still to flow back to the asker.
    at_least_them,  // For a cluster that sends nothing back: these, or what replaced them, beside whatever else.
    nothing,        // A source declares a tombstone settled by removing its own.
  };
  static constexpr MessageKind kKind{82};
  using Reply = Positions;

  Expected expected{};
  std::vector<DeadKey> keys;
  std::vector<std::vector<Dot>> dots;

  [[nodiscard]] bool well_formed() const { return keys.size() == dots.size(); }
};

Async<Positions> examine(ShardContext& shard, Store& store, Examine request) {
  const auto is_as_expected = [&](std::size_t index, const OpenCopy& copy) {
    const DeadKey& dead = request.keys[index];
    if (request.expected == Examine::Expected::nothing) {
      return !copy.header && !store.state().unfilled.contains(shard.view->config->arc_of(dead.key));
    }
    if (request.expected == Examine::Expected::at_least_them) {
      return std::ranges::all_of(request.dots[index], [&](Dot dot) { return copy.object.clock.covers(dot); });
    }
    return copy.header && !copy.stored.live && copy.header->version.digest == dead.digest;
  };
  co_await store.after_fetches();  // An older value may be among them.
  co_return co_await find_unlike(store, request.keys, is_as_expected);
}

// Whether what is written on one cluster arrives at the other.
bool flows(const Topology& topology, ClusterId from, ClusterId to) {
  std::set<ClusterId> reached;
  for (std::vector<ClusterId> open{from}; !open.empty();) {
    const auto links = topology.find(open.back());
    open.pop_back();
    if (links == topology.end()) continue;
    for (const ClusterId next : links->second.destinations) {
      if (reached.insert(next).second) open.push_back(next);
    }
  }
  return reached.contains(to);
}

ClusterLinks links_of(LinkedClusters& clusters) {
  ClusterLinks links{clusters.local().view->config->version};
  for (const auto& [cluster, linked] : clusters.all()) {
    links.linked.push_back(cluster);
    if (linked.outgoing) links.destinations.push_back(cluster);
  }
  return links;
}

Status check_stable(LinkedClusters& clusters, const SettlementRequest& request) {
  const ClusterView& view = *clusters.local().view;
  const auto unstable = [&](const char* why) { return Error{ErrorCode::conflict, view.config->name + why}; };
  if (!view.ready() || !view.all_up() || view.config->phase != MovePhase::none) {
    return unstable(" has a member down, or is moving keys");
  }
  if (request.step == SettlementStep::topology) return Ok{};
  const auto own = request.topology.find(view.config->cluster);
  if (own == request.topology.end() || own->second != links_of(clusters)) return unstable(" has changed");
  for (const auto& [cluster, linked] : clusters.all()) {
    const auto theirs = request.topology.find(cluster);
    if (theirs == request.topology.end() || theirs->second.config_version != linked.config.version) {
      return unstable(" has an old configuration of a linked cluster");
    }
  }
  return Ok{};
}

// One cluster's share of a request.
class Participant {
 public:
  Participant(LinkedClusters& clusters, const SettlementRequest& request, SettlementReply& reply)
      : clusters_(clusters), request_(request), reply_(reply) {}

  Async<Ok> do_own_part() {
    switch (request_.step) {
      case SettlementStep::topology:
        reply_.topology[cluster_] = links_of(clusters_);
        reply_.report += {.max_message_age = max_message_age(shard_.options)};
        break;
      case SettlementStep::examine:
        if (!is_asker()) return with_owners(&Participant::examine_owner);
        break;
      case SettlementStep::report_strays:
        return report_strays();
      case SettlementStep::remove:
        if (!is_asker() && flows(request_.topology, request_.asker, cluster_)) return remove();
        break;
    }
    return ready<Ok>(Ok{});
  }

  Async<Ok> pass_on(ClusterId cluster) {
    const Target member = co_await clusters_.first_member_up(cluster);
    SettlementReply theirs = co_await async_call(clusters_.remote().rpc, member, request_);
    reply_.topology.merge(theirs.topology);
    reply_.deferred.insert(reply_.deferred.end(), theirs.deferred.begin(), theirs.deferred.end());
    reply_.report += theirs.report;
    co_return Ok{};
  }

 private:
  [[nodiscard]] bool is_asker() const { return cluster_ == request_.asker; }

  Async<Ok> with_owners(Async<Ok> (Participant::*visit)(const OwnerPart&)) {
    std::vector<std::size_t> all(request_.keys.size());
    std::iota(all.begin(), all.end(), 0);
    const std::vector<OwnerPart> owners = split_by_owner(*shard_.view->config, request_.keys, all);
    const auto one_owner = [&](std::size_t index) { return (this->*visit)(owners[index]); };
    co_return co_await for_each_index(owners.size(), owners.size(), one_owner);
  }

  Async<Ok> examine_owner(const OwnerPart& part) {
    Examine question{!flows(request_.topology, request_.asker, cluster_)  ? Examine::Expected::nothing
                     : flows(request_.topology, cluster_, request_.asker) ? Examine::Expected::tombstones
                                                                          : Examine::Expected::at_least_them};
    for (const std::size_t index : part.positions) {
      question.keys.push_back(request_.keys[index]);
      question.dots.push_back(request_.dots[index]);
    }
    const Positions deferred = co_await async_call(shard_.rpc, part.owner, std::move(question));
    for (const std::uint32_t place : deferred) {
      if (place < part.positions.size()) reply_.deferred.push_back(part.positions[place]);
    }
    co_return Ok{};
  }

  // Every member is given the linked clusters' configurations, so that none takes an old value from a removed node.
  Async<Ok> report_strays() {
    Settings updates = initial_removal_records(clusters_);
    for (const auto& [cluster, linked] : clusters_.all()) updates.entries.merge(config_setting(linked.config).entries);
    if (is_asker()) co_return co_await spread_settings(shard_, std::move(updates));
    const StrayReport report = co_await collect_stray_reports(shard_, std::move(updates));
    reply_.report += report;
    co_return Ok{};
  }

  Async<Ok> remove() {
    const std::shared_ptr<const ClusterConfig> config = shard_.view->config;
    co_await record_removal(clusters_, request_.removal, true);
    if (shard_.view->config != config) co_return Error{ErrorCode::conflict, "the cluster has changed"};
    co_return co_await with_owners(&Participant::remove_from_owner);
  }

  Async<Ok> remove_from_owner(const OwnerPart& part) {
    RemoveTombstones order;
    for (const std::size_t index : part.positions)
      order.keys.push_back({request_.keys[index].key, request_.dots[index]});
    return async_call(shard_.rpc, part.owner, std::move(order));
  }

  LinkedClusters& clusters_;
  const SettlementRequest& request_;
  SettlementReply& reply_;
  ShardContext& shard_ = clusters_.local();
  ClusterId cluster_ = shard_.view->config->cluster;
};

}  // namespace

Async<SettlementReply> ask_linked_clusters(LinkedClusters& clusters, SettlementRequest request) {
  co_await check_stable(clusters, request);
  std::vector<ClusterId> onward;
  for (const auto& [cluster, linked] : clusters.all()) {
    if (cluster != request.asker && std::ranges::count(request.visited, cluster) == 0) onward.push_back(cluster);
  }
  request.visited.insert(request.visited.end(), onward.begin(), onward.end());

  SettlementReply reply;
  Participant participant(clusters, request, reply);
  const auto one_cluster = [&](std::size_t index) {
    return index < onward.size() ? participant.pass_on(onward[index]) : participant.do_own_part();
  };
  co_await for_each_index(onward.size() + 1, onward.size() + 1, one_cluster);
  co_await check_stable(clusters, request);
  co_return reply;
}

void serve_settlement_requests(LinkedClusters& clusters, Store& store) {
  clusters.remote().rpc.serve<SettlementRequest>(
      [&clusters](NodeId, SettlementRequest request, const Callback<SettlementReply>& reply) {
        ask_linked_clusters(clusters, std::move(request)).then(reply);
      });
  clusters.local().rpc.serve<Examine>(
      [&clusters, &store](NodeId, const Examine& request, const Callback<Positions>& reply) {
        examine(clusters.local(), store, request).then(reply);
      });
}

}  // namespace kindred::replication
