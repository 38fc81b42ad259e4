#include "node/cluster/admission.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "base/text.h"
#include "node/view/addresses.h"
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

bool is_wiped_member(const ClusterView& view, const Member& member, const Member& applicant) {
  return applicant.name == member.name && applicant.address == addresses_of(view, member).peer &&
         (applicant.zone.empty() || applicant.zone == member.zone);
}

Admission::Admission(ShardContext& shard, NodeRecords& records, ClusterState& state)
    : shard_(shard), records_(records), state_(state) {
  const NodeOptions& options = shard.options;
  self_.member = {records.identity().id, {}, options.name, options.zone, options.peer_address, shard.store_count};
  if (!options.founders.empty()) self_.founders = hash_of(fmt::format("{}", fmt::join(founder_names(options), ",")));
  self_.on_its_own = options.founders.size() <= 1 && options.join.empty() && records.identity().contacts.empty();
  // Forget applicants once they are members. Otherwise a node that left right away would rejoin under its old id.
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
  heard_[candidate.member.address] = {candidate, beats_};
  try_to_found();
}

void Admission::cluster_exists_at(const std::string& address, NodeId greeted_as) {
  found_at_.insert(address);
  if (greeted_as != NodeId{} && greeted_as != self_.member.id) greeted_as_.insert(greeted_as);
}

bool Admission::is_meant_for(const ClusterConfig& config) const {
  const NodeOptions& options = shard_.options;
  const auto is_listed_member = [&](const Founder& founder) {
    return founder.name != options.name && config.member_named(founder.name) != nullptr;
  };
  if (!options.join.empty() || !records_.identity().contacts.empty() ||
      std::ranges::any_of(options.founders, is_listed_member)) {
    return true;
  }
  const auto may_have_been_this_node = [&](NodeId id) {
    return config.member(id) == nullptr || config.member(id)->name == options.name;
  };
  return config.member_named(options.name) != nullptr && std::ranges::any_of(greeted_as_, may_have_been_this_node);
}

void Admission::heard_member(const Hello& hello) {
  found_at_.insert(hello.member_addresses.begin(), hello.member_addresses.end());
  if (!hello.config || hello.config->version <= version_seen()) return;
  if (hello.config->member(self_.member.id) == nullptr) {
    if (seen_ || is_meant_for(*hello.config)) {
      seen_ = hello.config;
    } else {
      foreign_.insert(hello.config->cluster);
      found_at_.clear();
    }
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
  for (const auto& [address, heard] : heard_) {
    const Candidate& candidate = *candidate_named(heard.candidate.member.name);
    const Member& applicant = candidate.member;
    const Member* namesake = shard_.view->config->member_named(applicant.name);
    const bool asks =
        !candidate.on_its_own || (namesake != nullptr && is_wiped_member(*shard_.view, *namesake, applicant));
    if (asks && shard_.view->config->member(applicant.id) == nullptr) applicants[applicant.name] = applicant;
  }
  return applicants;
}

const Candidate* Admission::candidate_named(const std::string& name) const {
  const std::vector<Founder>& founders = shard_.options.founders;
  const auto founder = std::ranges::find(founders, name, &Founder::name);
  std::string expected_at = founder == founders.end() ? "" : founder->address;
  if (const Member* member = shard_.view->config->member_named(name))
    expected_at = addresses_of(*shard_.view, *member).peer;
  const Candidate* found = nullptr;
  for (const auto& [address, heard] : heard_) {
    if (heard.candidate.member.name == name && (found == nullptr || address == expected_at)) found = &heard.candidate;
  }
  return found;
}

std::vector<std::string> Admission::missing_founders() const {
  std::vector<std::string> missing;
  for (const std::string& name : founder_names(shard_.options)) {
    const Candidate* heard = candidate_named(name);
    if (name != shard_.options.name && (heard == nullptr || heard->founders != self_.founders)) {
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
  // A sole founder waits first: it may be the wiped founder of a cluster that has grown, whose members will greet it.
  if (names.size() == 1 && beats_ <= kStartupWaitBeats) return;

  std::vector<Member> members;
  members.reserve(names.size());
  for (const std::string& name : names)
    members.push_back(name == options.name ? self_.member : candidate_named(name)->member);
  shard_.log.info("founded cluster {} with {}", options.cluster, fmt::join(names, ", "));
  state_.adopt(first_config(options.cluster, std::move(members)));
}

std::string Admission::explain() const {
  const NodeOptions& options = shard_.options;
  if (shard_.view->config->version > 0) {
    return options.name + " is no longer a member. Stop it; if it is started again, it asks to join with no data.";
  }
  if (const Member* namesake = seen_ ? seen_->member_named(options.name) : nullptr) {
    const bool other_zone = !options.zone.empty() && options.zone != namesake->zone;
    return fmt::format(
        "{0} is empty and has a member's name{1}. It takes that place by itself only at that member's address and in "
        "its zone, once the other members can agree. If it is a new node, give it another --name. If it takes over "
        "from a {0} that is gone, run `kindred cluster replace {0} {0}` and `kindred cluster commit`.",
        options.name, other_zone ? ", but that member's --zone is " + quote(namesake->zone) : "");
  }
  if (seen_) return options.name + " has asked to join. Run `kindred cluster commit` on a member.";
  if (!options.join.empty()) return "No member of cluster " + options.cluster + " answers at " + options.join + ".";
  if (const std::vector<std::string> missing = missing_founders(); !missing.empty()) {
    return fmt::format("Waiting for {} to start with the same --members and --cluster.", fmt::join(missing, ", "));
  }
  return options.name + " is looking for its cluster.";
}

}  // namespace kindred
