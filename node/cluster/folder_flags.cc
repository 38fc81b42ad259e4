#include "node/cluster/folder_flags.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "node/view/addresses.h"

namespace kindred {
namespace {

const Founder* find_founder(const std::vector<Founder>& founders, const std::string& name) {
  const auto found = std::ranges::find(founders, name, &Founder::name);
  return found == founders.end() ? nullptr : &*found;
}

// The --members of the last start. An older release did not record it: then it is the present members if they have
// never changed, and otherwise the present flag is trusted.
std::vector<Founder> earlier_founders(const NodeOptions& options, const Identity& identity,
                                      const ClusterConfig& config) {
  if (identity.founders) return *identity.founders;
  if (config.plans > 0) return options.founders;
  std::vector<Founder> founders;
  for (const Member& member : config.members) founders.push_back({member.name, member.address});
  return founders;
}

// The names in --members that are neither members nor were listed before.
std::vector<std::string> unknown_founders(const NodeOptions& options, const Identity& identity,
                                          const ClusterConfig& config) {
  const std::vector<Founder> earlier = earlier_founders(options, identity, config);
  std::vector<std::string> names;
  for (const Founder& founder : options.founders) {
    if (config.version > 0 && config.member_named(founder.name) == nullptr &&
        find_founder(earlier, founder.name) == nullptr) {
      names.push_back(founder.name);
    }
  }
  return names;
}

// Not if --members names any other member: the folder may just have missed the join of the unknown ones.
bool lists_another_cluster(const NodeOptions& options, const Identity& identity, const ClusterConfig& config) {
  const auto is_peer = [&](const Founder& founder) {
    return founder.name != options.name && config.member_named(founder.name) != nullptr;
  };
  if (options.founders.empty() || std::ranges::any_of(options.founders, is_peer)) return false;
  return !unknown_founders(options, identity, config).empty() ||
         std::ranges::any_of(earlier_founders(options, identity, config), is_peer);
}

bool has_had_address(const ClusterView& view, const Member& member, const std::string& address) {
  return address == member.address || address == addresses_of(view, member).peer;
}

}  // namespace

Status check_flags(const NodeOptions& options, const Identity& identity, const ClusterView& view) {
  const auto refuse = [&options](const std::string& why) {
    return Error{ErrorCode::conflict, fmt::format("data folder {} {}", options.data_dir, why)};
  };
  const ClusterConfig& config = *view.config;
  const Member* self = config.member(view.self);
  if (self != nullptr && self->name != options.name) {
    return refuse(
        fmt::format("belongs to node {}, not {}; change --name or --data-dir", quote(self->name), quote(options.name)));
  }
  if (self != nullptr && config.name != options.cluster) {
    return refuse(fmt::format(
        "belongs to cluster {}, not {}; change --cluster or --data-dir, or if it is a copy that should become a "
        "separate cluster, run `kindred cluster fork` on it",
        quote(config.name), quote(options.cluster)));
  }
  if (self == nullptr) return Ok{};
  if (!options.zone.empty() && self->zone != options.zone) {
    return refuse(
        fmt::format("belongs to a member in {}, not in zone {}; leave --zone out, or replace this node by "
                    "one that has an empty folder",
                    self->zone.empty() ? "no zone" : "zone " + quote(self->zone), quote(options.zone)));
  }
  if (lists_another_cluster(options, identity, config)) {
    std::vector<std::string> names;
    for (const Member& member : config.members) names.push_back(member.name);
    return refuse(
        fmt::format("belongs to a cluster of {}, which is not the one that --members lists; leave the flag "
                    "out, or give an empty --data-dir to found that one",
                    fmt::join(names, ", ")));
  }
  const bool always_alone = config.members.size() == 1 && config.plans == 0;
  if (always_alone && !options.join.empty() && options.join != options.peer_address) {
    return refuse(
        "holds a cluster of its own, which cannot join another; leave --join out, or give an empty --data-dir");
  }
  return Ok{};
}

std::optional<std::string> note_on_founders(const NodeOptions& options, const Identity& identity,
                                            const ClusterConfig& config) {
  const std::vector<std::string> names = unknown_founders(options, identity, config);
  if (names.empty()) return std::nullopt;
  return fmt::format(
      "The --members of {} lists {}, which the cluster does not have. That flag adds no member: start a "
      "new node with --join and run `kindred cluster commit`, or correct the list.",
      options.name, fmt::join(names, ", "));
}

bool is_placed_elsewhere(const NodeOptions& options, const Identity& identity, const ClusterView& view,
                         const Member& member) {
  if (!options.join.empty()) {
    const auto is_at_join = [&](const Member& other) { return has_had_address(view, other, options.join); };
    return options.join != identity.join && std::ranges::none_of(view.config->members, is_at_join);
  }
  const std::vector<Founder> earlier = earlier_founders({}, identity, *view.config);
  const Founder* before = find_founder(earlier, member.name);
  const Founder* now = find_founder(options.founders, member.name);
  if (now == nullptr) return before != nullptr && !options.founders.empty();
  return !has_had_address(view, member, now->address) && (before == nullptr || before->address != now->address);
}

void remember_start(NodeRecords& records, const NodeOptions& options, const std::string& folder_id) {
  Identity identity = records.identity();
  identity.folder_id = folder_id;
  identity.copy_of.clear();
  identity.forked_from.reset();
  identity.join = options.join;
  const bool keeps_list = options.founders.empty() && records.config()->version > 0;
  if (!keeps_list && unknown_founders(options, identity, *records.config()).empty())
    identity.founders = options.founders;
  ++identity.starts;
  records.set_identity(std::move(identity));
}

}  // namespace kindred
