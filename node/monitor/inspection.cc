#include "node/monitor/inspection.h"

#include <fmt/format.h>

#include <algorithm>

#include "node/peer/rpc.h"
#include "node/replica/messages.h"
#include "node/runtime/async.h"

namespace kindred {
namespace {

constexpr Duration kInspectionTimeout = std::chrono::seconds(5);

ReplicaVersion version_in(const Result<CopyReport>& report) {
  using State = ReplicaVersion::State;
  if (!report) return {.problem = report.error().message};
  if (!report->digest) {
    return {.state = report->sure ? State::missing : State::refilling, .possibly_lost = report->possibly_lost};
  }
  Result<Object> object = codec::decode<Object>(report->object);
  if (!object) return {.problem = object.error().message};
  return {.state = State::behind, .object = *std::move(object), .possibly_lost = report->possibly_lost};
}

void compare_with_merge(Inspection& inspection) {
  using State = ReplicaVersion::State;
  const auto is_same = [](const Sibling& a, const Sibling& b) { return a.dot == b.dot && a.kind == b.kind; };
  for (const ReplicaVersion& replica : inspection.replicas) inspection.merged.merge(replica.object);
  for (ReplicaVersion& replica : inspection.replicas) {
    if (replica.state != State::behind && replica.state != State::missing) continue;
    if (std::ranges::equal(replica.object.siblings, inspection.merged.siblings, is_same)) {
      replica.state = State::current;
    }
  }
}

void state_finding(Inspection& inspection, WallTime now) {
  using State = ReplicaVersion::State;
  using Finding = Inspection::Finding;
  std::vector<std::string> unsure;
  for (const ReplicaVersion& replica : inspection.replicas) {
    if (replica.state == State::silent) unsure.push_back(replica.node + " cannot be reached");
    if (replica.possibly_lost) {
      unsure.push_back(replica.node + " has lost data");
    } else if (replica.state == State::refilling) {
      unsure.push_back(replica.node + " is still refilling");
    }
  }
  const auto find = [&](Finding finding, std::string summary) {
    inspection.finding = finding;
    inspection.summary = std::move(summary);
  };
  const auto& siblings = inspection.merged.siblings;
  if (siblings.empty()) {
    if (inspection.replicas.empty()) unsure.emplace_back("its owners have been removed");
    if (unsure.empty()) return find(Finding::absent, "It does not exist: every owner answered, and none has it.");
    return find(Finding::unknown, fmt::format("It may exist: no copy was found, but {}.", fmt::join(unsure, ", and ")));
  }
  const std::string doubt =
      unsure.empty() ? "" : fmt::format(" There may be a newer version: {}.", fmt::join(unsure, ", and "));
  if (std::ranges::all_of(siblings, [now](const Sibling& sibling) { return sibling.is_tombstone(now); })) {
    return find(Finding::deleted, "It was deleted, or has expired." + doubt);
  }
  find(Finding::present, "It exists." + doubt);
}

}  // namespace

void inspect_key(ShardContext& shard, const ObjectKey& key, Callback<Inspection> done) {
  const std::shared_ptr<const ClusterConfig> config = shard.view->config;
  const Arc arc = config->arc_of(key);
  std::vector<Member> members = config->members;
  std::ranges::stable_sort(members, {}, [&](const Member& member) { return config->placement.rank(member.seat, arc); });

  const auto ask = [&shard, members, key, arc](std::size_t index, const Callback<ReplicaVersion>& found) {
    Callback<CopyReport> reply = [found](const Result<CopyReport>& report) { found(version_in(report)); };
    if (!shard.view->is_up(members[index].id)) return reply(Error{ErrorCode::unavailable, "it is down"});
    shard.rpc.call({members[index].id, arc}, ReadCopy{key, true}, std::move(reply), kInspectionTimeout);
  };
  auto report = [&shard, config, members, key, arc,
                 done = std::move(done)](std::vector<Result<ReplicaVersion>> versions) {
    Inspection inspection{key, arc};
    for (std::size_t index = 0; index < members.size(); ++index) {
      ReplicaVersion replica = *std::move(versions[index]);
      replica.node = members[index].name;
      replica.owner = config->holds(members[index].seat, key.bucket, arc);
      if (replica.owner || !replica.object.siblings.empty()) inspection.replicas.push_back(std::move(replica));
    }
    compare_with_merge(inspection);
    state_finding(inspection, shard.earliest_time());
    done(std::move(inspection));
  };
  gather<ReplicaVersion>(members.size(), ask, std::move(report));
}

}  // namespace kindred
