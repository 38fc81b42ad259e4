#include "node/cluster/admission.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "ring/planner.h"

namespace kindred {
namespace {

constexpr std::uint64_t kBeatsUntilForgotten = 5;

std::set<std::string> founder_names(const NodeOptions& options) {
  std::set<std::string> names;
  for (const Founder& founder : options.founders) names.insert(founder.name);
  return names;
}

std::uint64_t hash_of(const std::string& bytes) { return XXH3_64bits(bytes.data(), bytes.size()) | 1; }

ClusterConfig first_config(const std::string& name, std::vector<Member> members) {
  std::string ids;
  std::vector<SeatInZone> seats;
  for (Member& member : members) {
    member.seat = static_cast<Seat>(seats.size());
    seats.push_back({member.seat, member.zone});
    ids += std::to_string(static_cast<std::uint64_t>(member.id)) + ",";
  }
  return {.cluster = ClusterId{hash_of(ids)},
          .name = name,
          .version = 1,
          .members = std::move(members),
          .placement = {plan_layout({}, seats)}};
}

}  // namespace

Admission::Admission(ShardContext& shard, NodeRecords& records, ClusterState& state)
    : shard_(shard), records_(records), state_(state) {
  const NodeOptions& options = shard.options;
  self_.member = {records.identity().id, {}, options.name, options.zone, options.peer_address, shard.shard_count};
  if (!options.founders.empty()) self_.founders = hash_of(fmt::format("{}", fmt::join(founder_names(options), ",")));
  // One that is admitted and leaves at once must not count as still asking: it would come back under its old id.
  shard_.view.subscribe([this](const ClusterView&) {
    std::erase_if(heard_, [this](const auto& entry) {
      return shard_.view->config->member(entry.second.candidate.member.id) != nullptr;
    });
  });
}

std::set<std::string> Admission::contacts() const {
  std::set<std::string> addresses = found_at_;
  for (const Founder& founder : shard_.options.founders) {
    if (founder.name != shard_.options.name) addresses.insert(founder.address);
  }
  if (!shard_.options.join.empty()) addresses.insert(shard_.options.join);
  if (shard_.view->config->version == 0) {
    addresses.insert(records_.identity().contacts.begin(), records_.identity().contacts.end());
  }
  addresses.erase(shard_.options.peer_address);
  return addresses;
}

void Admission::heard_candidate(const Candidate& candidate) {
  heard_[candidate.member.name] = {candidate, beats_};
  try_to_found();
}

void Admission::heard_member(const Hello& hello) {
  found_at_.insert(hello.member_addresses.begin(), hello.member_addresses.end());
  if (!hello.config || hello.config->version <= version_seen()) return;
  if (hello.config->member(self_.member.id) == nullptr) {
    seen_ = hello.config;
    return;
  }
  shard_.log.info("joined cluster {}", hello.config->name);
  found_at_.clear();
  state_.adopt(*hello.config);
}

void Admission::beat() {
  ++beats_;
  std::erase_if(heard_, [this](const auto& entry) { return beats_ - entry.second.beat > kBeatsUntilForgotten; });
  try_to_found();
}

std::map<std::string, Member> Admission::applicants() const {
  std::map<std::string, Member> applicants;
  for (const auto& [name, heard] : heard_) {
    if (shard_.view->config->member(heard.candidate.member.id) == nullptr) applicants[name] = heard.candidate.member;
  }
  return applicants;
}

std::vector<std::string> Admission::missing_founders() const {
  std::vector<std::string> missing;
  for (const std::string& name : founder_names(shard_.options)) {
    const auto heard = heard_.find(name);
    if (name != shard_.options.name && (heard == heard_.end() || heard->second.candidate.founders != self_.founders)) {
      missing.push_back(name);
    }
  }
  return missing;
}

// Only the first founder by name makes the configuration, so there is just one even if a founder is wiped meanwhile.
void Admission::try_to_found() {
  const NodeOptions& options = shard_.options;
  std::set<std::string> names = founder_names(options);
  names.insert(options.name);
  if (shard_.view->config->version > 0 || !found_at_.empty() || !records_.identity().contacts.empty() ||
      !options.join.empty() || *names.begin() != options.name || !missing_founders().empty()) {
    return;
  }
  // A lone founder that others joined later looks just like a new node once it is wiped, until they greet it.
  if (names.size() == 1 && beats_ <= kBeatsOfPatience) return;

  std::vector<Member> members;
  members.reserve(names.size());
  for (const std::string& name : names)
    members.push_back(name == options.name ? self_.member : heard_.at(name).candidate.member);
  shard_.log.info("founded cluster {} with {}", options.cluster, fmt::join(names, ", "));
  state_.adopt(first_config(options.cluster, std::move(members)));
}

std::string Admission::explain() const {
  const NodeOptions& options = shard_.options;
  if (shard_.view->config->version > 0) {
    return options.name + " is no longer a member. Stop it; if it is started again, it asks to join with no data.";
  }
  if (seen_ && seen_->member_named(options.name) != nullptr) {
    return options.name + " is empty and has a member's name. It takes that place once the old " + options.name +
           " is down and the other members can agree.";
  }
  if (seen_) return options.name + " has asked to join. Run `kindred cluster commit` on a member.";
  if (!options.join.empty()) return "No member of cluster " + options.cluster + " answers at " + options.join + ".";
  if (const std::vector<std::string> missing = missing_founders(); !missing.empty()) {
    return fmt::format("Waiting for {} to start with the same --members and --cluster.", fmt::join(missing, ", "));
  }
  return options.name + " is looking for its cluster.";
}

}  // namespace kindred
