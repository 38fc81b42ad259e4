#include "mdc_repl/replication/leftovers.h"

#include <set>

#include "mdc_repl/replication/linked_removals.h"
#include "node/peer/async_call.h"
#include "node/store/versions.h"

namespace kindred::replication {
namespace {

constexpr std::size_t kChecksAtOnce = 16;

struct Leftover {
  ObjectKey key;
  Object object;  // Just the asker's values, without their content.
};

// The keys of the arc that hold values which the asker's members wrote, but for the versions that the asker has.
struct ListLeftovers {
  static constexpr MessageKind kKind{74};
  using Reply = std::vector<Leftover>;

  ArcScope scope;
  std::vector<std::uint64_t> held;  // Digests.
};

Object values_written_by(const ClusterConfig& cluster, const Object& object) {
  Object theirs;
  for (const Sibling& sibling : object.siblings) {
    if (sibling.is_deleted() || !is_actor_of_member(cluster, sibling.dot.actor)) continue;
    theirs.put({}, {Sibling{sibling.dot, sibling.written}});
  }
  return theirs;
}

Async<std::vector<Leftover>> list_leftovers(Store& store, ClusterConfig source, ListLeftovers request) {
  const std::set<std::uint64_t> held(request.held.begin(), request.held.end());
  std::vector<Leftover> found;
  const auto look_at_page = [&](std::vector<KeyVersion> page) {
    std::erase_if(page, [&](const KeyVersion& row) {
      const Group group = store.group_of(row.key.bucket);
      return !group.replicated || group.copies < request.scope.fewest_copies || held.contains(row.version.digest);
    });
    return fetching_each(store, page.size(), [&, page](std::size_t index) -> Status {
      const Result<OpenCopy> copy = store.open_copy(page[index].key, Detail::outline);
      if (!copy) return copy.error();
      Object theirs = values_written_by(source, copy->object);
      if (!theirs.siblings.empty()) found.push_back({page[index].key, std::move(theirs)});
      return Ok{};
    });
  };
  co_await for_each_version_page(store, request.scope.arc, look_at_page);
  co_return found;
}

Async<bool> find_and_delete(LinkedClusters& clusters, Store& store, Intake& intake, Target owner, ArcScope scope) {
  ListLeftovers request{scope};
  const auto note_page = [&request](const std::vector<KeyVersion>& page) {
    for (const KeyVersion& row : page) request.held.push_back(row.version.digest);
    return ready<Ok>(Ok{});
  };
  co_await for_each_version_page(store, scope.arc, note_page);
  Result<std::vector<Leftover>> listed = co_await attempt(async_call(clusters.remote().rpc, owner, std::move(request)));
  // The destination may be upgraded later than its source.
  if (!listed && listed.error().code == ErrorCode::unsupported) co_return false;
  std::vector<Leftover> leftovers = co_await std::move(listed);

  bool clean = true;
  const auto check = [&](std::size_t index) {
    return Async<Ok>([&, index](const Callback<Ok>& next) {
      intake.delete_again(owner.node, leftovers[index].key, std::move(leftovers[index].object),
                          on_success<bool>(next, [&clean, next](bool open) {
                            clean = clean && !open;
                            next(Ok{});
                          }));
    });
  };
  co_await for_each_index(leftovers.size(), kChecksAtOnce, check);
  co_return clean;
}

}  // namespace

void serve_leftovers(LinkedClusters& clusters, Store& store) {
  clusters.remote().rpc.serve<ListLeftovers>(
      [&clusters, &store](NodeId from, const ListLeftovers& request, const Callback<ListLeftovers::Reply>& reply) {
        const LinkedCluster* source = clusters.cluster_of(from);
        if (source == nullptr || !source->incoming)
          return reply(Error{ErrorCode::forbidden, "that cluster is no source"});
        list_leftovers(store, source->config, request).then(reply);
      });
}

Async<bool> delete_leftovers(LinkedClusters& clusters, Store& store, Intake& intake, Target owner, ArcScope scope) {
  const LinkedCluster* destination = clusters.cluster_of(owner.node);
  if (destination == nullptr || !has_removed_without(*clusters.local().view->settings, destination->config.cluster)) {
    return ready<bool>(true);
  }
  return find_and_delete(clusters, store, intake, owner, scope);
}

}  // namespace kindred::replication
