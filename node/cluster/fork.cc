#include "node/cluster/fork.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"
#include "node/view/addresses.h"
#include "proto/codec.h"

namespace kindred {
namespace {

// Gives each id of the original cluster its counterpart in the new one.
class Renaming {
 public:
  explicit Renaming(Fork fork) : fork_(std::move(fork)) {
    std::ranges::sort(fork_.members, {}, &Founder::name);
    salt_ = codec::encode(fork_);
  }

  template <typename Id>
  [[nodiscard]] Id id(Id old) const {
    return Id{XXH3_64bits_withSeed(salt_.data(), salt_.size(), static_cast<std::uint64_t>(old)) | 1};
  }

  [[nodiscard]] ClusterConfig config(ClusterConfig config) const {
    config.cluster = id(config.cluster);
    config.name = fork_.cluster;
    for (Member& member : config.members) {
      const auto listed = std::ranges::find(fork_.members, member.name, &Founder::name);
      member.id = id(member.id);
      member.address = listed == fork_.members.end() ? "" : listed->address;
    }
    return config;
  }

  // The "mark" settings, which hold each store's last epoch, are kept under the new ids. Without them, a
  // folder that was copied earlier than the others could bring deleted keys back.
  [[nodiscard]] Settings settings(const Settings& old) const {
    Settings renamed;
    for (const auto& [old_key, setting] : old.entries) {
      SettingKey key = old_key;
      if (key.empty() || key[0] == "address" || key[0] == "staged" || key[0] == kUnconfirmedMove) continue;
      if (key[0] == "mark" && key.size() > 1)
        key[1] = std::to_string(id(parse_integer<std::uint64_t>(key[1]).value_or(0)));
      renamed.entries[key] = setting;
    }
    return renamed;
  }

 private:
  Fork fork_;
  std::string salt_;
};

}  // namespace

bool is_outcome_of(const Fork& fork, const ClusterView& view) {
  const auto is_listed = [&fork](const Member& member) {
    const auto listed = std::ranges::find(fork.members, member.name, &Founder::name);
    return listed != fork.members.end() && listed->address == member.address;
  };
  return view.config->name == fork.cluster && std::ranges::all_of(view.config->members, is_listed);
}

Status fork_records(NodeRecords& records, const Fork& fork, const Settings& settings) {
  const ClusterConfig& config = *records.config();
  if (config.name == fork.cluster) {
    return Error{ErrorCode::conflict,
                 "its cluster is named " + quote(config.name) + " already; give another --cluster"};
  }
  for (const Member& member : config.members) {
    if (std::ranges::find(fork.members, member.name, &Founder::name) != fork.members.end()) continue;
    return Error{ErrorCode::invalid,
                 fmt::format("--members must give a new address to every member, and lacks {}. List "
                             "it even if its folder was not copied",
                             quote(member.name))};
  }
  const Renaming renaming(fork);
  const Identity& old = records.identity();
  Votes votes = records.votes();
  if (votes.value) votes.value = renaming.config(*votes.value);
  records.set_identity({.id = renaming.id(old.id),
                        .shards = old.shards,
                        .founders = fork.members,
                        .forked_from = old.forked_from.value_or(old.id)});
  records.set_votes(std::move(votes));
  records.replace_settings(renaming.settings(settings));
  records.set_config(renaming.config(config));
  return Ok{};
}

}  // namespace kindred
