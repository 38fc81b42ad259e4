#include "mdc_repl/replication/inquiry.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "mdc_repl/replication/removal_records.h"
#include "node/runtime/async.h"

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

void examine(ShardContext& shard, Store& store, const Examine& request, const Callback<Positions>& reply) {
  Positions deferred;
  for (std::uint32_t index = 0; index < request.keys.size(); ++index) {
    const DeadKey& dead = request.keys[index];
    const Result<OpenCopy> copy = store.open_copy(dead.key);
    if (!copy) return reply(copy.error());
    bool as_expected = copy->header && !copy->live && copy->header->version.digest == dead.digest;
    if (request.expected == Examine::Expected::nothing) {
      as_expected = !copy->header && !store.state().unfilled.contains(shard.view->config->arc_of(dead.key));
    } else if (request.expected == Examine::Expected::at_least_them) {
      as_expected = std::ranges::all_of(request.dots[index], [&](Dot dot) { return copy->object.clock.covers(dot); });
    }
    if (!as_expected) deferred.push_back(index);
  }
  store.when_durable(Durability::fsynced, then_say(std::move(deferred), reply));
}

// Whether what is written on one cluster arrives at the other.
bool flows(const Survey& survey, ClusterId from, ClusterId to) {
  std::set<ClusterId> reached;
  for (std::vector<ClusterId> open{from}; !open.empty();) {
    const auto standing = survey.find(open.back());
    open.pop_back();
    if (standing == survey.end()) continue;
    for (const ClusterId next : standing->second.destinations) {
      if (reached.insert(next).second) open.push_back(next);
    }
  }
  return reached.contains(to);
}

Standing standing_of(Border& border) {
  Standing standing{border.home().view->config->version};
  for (const auto& [cluster, neighbour] : border.neighbours()) {
    standing.neighbours.push_back(cluster);
    if (neighbour.outgoing) standing.destinations.push_back(cluster);
  }
  return standing;
}

Status check_at_rest(Border& border, const Inquiry& inquiry) {
  const ClusterView& view = *border.home().view;
  const auto unsettled = [&](const char* why) { return Error{ErrorCode::conflict, view.config->name + why}; };
  if (!view.ready() || !view.all_up() || view.config->phase != MovePhase::none) {
    return unsettled(" has a member down, or is moving keys");
  }
  if (inquiry.step == InquiryStep::survey) return Ok{};
  const auto own = inquiry.survey.find(view.config->cluster);
  if (own == inquiry.survey.end() || own->second != standing_of(border)) return unsettled(" has changed");
  for (const auto& [cluster, neighbour] : border.neighbours()) {
    const auto theirs = inquiry.survey.find(cluster);
    if (theirs == inquiry.survey.end() || theirs->second.config_version != neighbour.chart.version) {
      return unsettled(" has an old chart of a neighbour");
    }
  }
  return Ok{};
}

struct Part {
  Border& border;
  Inquiry inquiry;
  Findings findings;

  [[nodiscard]] ClusterId cluster() const { return border.home().view->config->cluster; }
};

using OwnerVisit = std::function<void(Target, const std::vector<std::size_t>&, Callback<Ok>)>;

void with_owners(const std::shared_ptr<Part>& part, const OwnerVisit& visit, Callback<Ok> done) {
  std::vector<std::size_t> all(part->inquiry.keys.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<OwnerPart> owners = split_by_owner(*part->border.home().view->config, part->inquiry.keys, all);
  const auto one_owner = [&](std::size_t index, Callback<Ok> next) {
    visit(owners[index].owner, owners[index].positions, std::move(next));
  };
  for_each_index(owners.size(), owners.size(), one_owner, std::move(done));
}

void examine_owners(const std::shared_ptr<Part>& part, Callback<Ok> done) {
  const Inquiry& inquiry = part->inquiry;
  const Examine::Expected expected = !flows(inquiry.survey, inquiry.asker, part->cluster()) ? Examine::Expected::nothing
                                     : flows(inquiry.survey, part->cluster(), inquiry.asker)
                                         ? Examine::Expected::tombstones
                                         : Examine::Expected::at_least_them;
  const auto ask = [part, expected](Target owner, const std::vector<std::size_t>& owned, const Callback<Ok>& next) {
    Examine request{expected};
    for (const std::size_t index : owned) {
      request.keys.push_back(part->inquiry.keys[index]);
      request.dots.push_back(part->inquiry.dots[index]);
    }
    part->border.home().rpc.call(owner, request, on_success<Positions>(next, [part, owned, next](const Positions& all) {
                                   for (const std::uint32_t place : all) {
                                     if (place < owned.size()) part->findings.deferred.push_back(owned[place]);
                                   }
                                   next(Ok{});
                                 }));
  };
  with_owners(part, ask, std::move(done));
}

// Every member is given the neighbours' charts, so that none takes an old value from a node that has been removed.
void report_strays(const std::shared_ptr<Part>& part, const Callback<Ok>& done) {
  Settings charts = starting_records(part->border);
  for (const auto& [cluster, neighbour] : part->border.neighbours()) {
    charts.entries.merge(chart_setting(neighbour.chart).entries);
  }
  if (part->cluster() == part->inquiry.asker) return spread_settings(part->border.home(), std::move(charts), done);
  collect_stray_reports(part->border.home(), std::move(charts))
      .then(on_success<StrayReport>(done, [part, done](const StrayReport& said) {
        part->findings.report += said;
        done(Ok{});
      }));
}

void remove_from_owners(const std::shared_ptr<Part>& part, const Callback<Ok>& done) {
  if (!flows(part->inquiry.survey, part->inquiry.asker, part->cluster())) return done(Ok{});
  const auto tell = [part](Target owner, const std::vector<std::size_t>& owned, Callback<Ok> next) {
    RemoveTombstones request;
    for (const std::size_t index : owned)
      request.keys.push_back({part->inquiry.keys[index].key, part->inquiry.dots[index]});
    part->border.home().rpc.call(owner, request, std::move(next));
  };
  record_removal(part->border, part->inquiry.removal, true,
                 on_success<Ok>(done, [part, tell, done, config = part->border.home().view->config](Ok) {
                   if (part->border.home().view->config != config)
                     return done(Error{ErrorCode::conflict, "the cluster has changed"});
                   with_owners(part, tell, done);
                 }));
}

void do_own_part(const std::shared_ptr<Part>& part, const Callback<Ok>& done) {
  const bool is_asker = part->cluster() == part->inquiry.asker;
  switch (part->inquiry.step) {
    case InquiryStep::survey:
      part->findings.survey[part->cluster()] = standing_of(part->border);
      part->findings.report += {.max_message_age = max_message_age(part->border.home().options)};
      return done(Ok{});
    case InquiryStep::examine:
      return is_asker ? done(Ok{}) : examine_owners(part, done);
    case InquiryStep::report_strays:
      return report_strays(part, done);
    case InquiryStep::remove:
      return is_asker ? done(Ok{}) : remove_from_owners(part, done);
  }
}

void pass_on(const std::shared_ptr<Part>& part, ClusterId neighbour, const Callback<Ok>& done) {
  const Result<Target> spokesman = part->border.spokesman_of(neighbour);
  if (!spokesman) return done(spokesman.error());
  const auto gather = [part, done](Findings theirs) {
    Findings& sum = part->findings;
    sum.survey.merge(theirs.survey);
    sum.deferred.insert(sum.deferred.end(), theirs.deferred.begin(), theirs.deferred.end());
    sum.report += theirs.report;
    done(Ok{});
  };
  part->border.abroad().rpc.call(*spokesman, part->inquiry, on_success<Findings>(done, gather));
}

}  // namespace

void inquire(Border& border, Inquiry inquiry, const Callback<Findings>& done) {
  if (const Status at_rest = check_at_rest(border, inquiry); !at_rest) return done(at_rest.error());
  std::vector<ClusterId> onward;
  for (const auto& [cluster, neighbour] : border.neighbours()) {
    if (cluster != inquiry.asker && std::ranges::count(inquiry.visited, cluster) == 0) onward.push_back(cluster);
  }
  inquiry.visited.insert(inquiry.visited.end(), onward.begin(), onward.end());

  auto part = std::make_shared<Part>(Part{border, std::move(inquiry)});
  const auto one_cluster = [part, onward](std::size_t index, const Callback<Ok>& next) {
    index < onward.size() ? pass_on(part, onward[index], next) : do_own_part(part, next);
  };
  for_each_index(onward.size() + 1, onward.size() + 1, one_cluster, on_success<Ok>(done, [part, done](Ok) {
                   const Status at_rest = check_at_rest(part->border, part->inquiry);
                   done(at_rest ? Result<Findings>(part->findings) : at_rest.error());
                 }));
}

void serve_inquiries(Border& border, Store& store) {
  border.abroad().rpc.serve<Inquiry>([&border](NodeId, Inquiry inquiry, const Callback<Findings>& reply) {
    inquire(border, std::move(inquiry), reply);
  });
  border.home().rpc.serve<Examine>([&border, &store](NodeId, const Examine& request, const Callback<Positions>& reply) {
    examine(border.home(), store, request, reply);
  });
}

}  // namespace kindred::replication
