#include "mdc_repl/replication/leftovers.h"

#include <algorithm>
#include <set>

#include "mdc_repl/replication/removal_records.h"
#include "node/runtime/async.h"
#include "node/storage/versions.h"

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
    if (sibling.deleted || !is_actor_of_member(cluster, sibling.dot.actor)) continue;
    theirs.put({}, {Sibling{sibling.dot, sibling.written}});
  }
  return theirs;
}

void list_leftovers(Loop& loop, Store& store, const ClusterConfig& source, const ListLeftovers& request,
                    const Callback<ListLeftovers::Reply>& reply) {
  struct Search {
    ClusterConfig source;
    std::set<std::uint64_t> held;
    std::vector<Leftover> found;
  };
  const auto search = std::make_shared<Search>(Search{source, {request.held.begin(), request.held.end()}});
  const auto visit = [&loop, &store, search, scope = request.scope](std::vector<KeyVersion> page, Callback<Ok> next) {
    std::erase_if(page, [&](const KeyVersion& row) {
      const Group group = store.group_of(row.key.bucket);
      return !group.replicated || group.copies < scope.fewest_copies || search->held.contains(row.version.digest);
    });
    const auto look = [&store, search, page](std::size_t index) -> Status {
      const Result<OpenCopy> copy = store.open_copy(page[index].key);
      if (!copy) return copy.error();
      Object theirs = values_written_by(search->source, copy->object);
      if (!theirs.siblings.empty()) search->found.push_back({page[index].key, std::move(theirs)});
      return Ok{};
    };
    in_slices(loop, page.size(), look, std::move(next));
  };
  for_each_version_page(loop, store, request.scope.arc, visit,
                        on_success<Ok>(reply, [search, reply](Ok) { reply(std::move(search->found)); }));
}

void check_leftovers(Intake& intake, NodeId from, std::vector<Leftover> listed, const Callback<bool>& done) {
  const auto leftovers = std::make_shared<std::vector<Leftover>>(std::move(listed));
  const auto clean = std::make_shared<bool>(true);
  const auto check = [&intake, from, leftovers, clean](std::size_t index, const Callback<Ok>& next) {
    Leftover& leftover = (*leftovers)[index];
    intake.delete_again(from, leftover.key, std::move(leftover.object),
                        on_success<bool>(next, [clean, next](bool open) {
                          *clean = *clean && !open;
                          next(Ok{});
                        }));
  };
  for_each_index(leftovers->size(), kChecksAtOnce, check, on_success<Ok>(done, [clean, done](Ok) { done(*clean); }));
}

}  // namespace

void serve_leftovers(Border& border, Store& store) {
  border.abroad().rpc.serve<ListLeftovers>(
      [&border, &store](NodeId from, const ListLeftovers& request, const Callback<ListLeftovers::Reply>& reply) {
        const Neighbour* source = border.cluster_of(from);
        if (source == nullptr || !source->incoming)
          return reply(Error{ErrorCode::forbidden, "that cluster is no source"});
        list_leftovers(border.home().loop, store, source->chart, request, reply);
      });
}

void delete_leftovers(Border& border, Store& store, Intake& intake, Target owner, ArcScope scope,
                      const Callback<bool>& done) {
  const Neighbour* destination = border.cluster_of(owner.node);
  if (destination == nullptr || !has_removed_without(*border.home().view->settings, destination->chart.cluster)) {
    return done(true);
  }
  const auto request = std::make_shared<ListLeftovers>(ListLeftovers{scope});
  const auto note = [request](const std::vector<KeyVersion>& page, const Callback<Ok>& next) {
    for (const KeyVersion& row : page) request->held.push_back(row.version.digest);
    next(Ok{});
  };
  const auto answered = [&intake, owner, done](Result<ListLeftovers::Reply> listed) {
    if (listed) return check_leftovers(intake, owner.node, *std::move(listed), done);
    // The destination may be upgraded later than its source.
    listed.error().code == ErrorCode::unsupported ? done(false) : done(listed.error());
  };
  for_each_version_page(border.home().loop, store, scope.arc, note,
                        on_success<Ok>(done, [&border, owner, request, answered](Ok) {
                          border.abroad().rpc.call(owner, *request, answered);
                        }));
}

}  // namespace kindred::replication
