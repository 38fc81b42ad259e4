#include "test/sim/checks/damage_ledger.h"

namespace kindred::sim {

void DamageLedger::note(Machine& machine, const std::string& file, std::string_view before, Disk::Range harmed) {
  if (file.find("/shard-") == std::string::npos) return;
  Harm& harm = harms_[&machine];
  if (file.ends_with("/SYNCED")) harm.checkpoint = scheduler_.now();
  if (file.ends_with(".wal")) harm.commits = scheduler_.now();
  if (!file.ends_with(".wal") && !file.ends_with(".vlog")) return;

  // From the last name before the harm, whose value it may be in, to the first after it, whose head it may be in.
  std::size_t at = before.rfind(kKeyPrefix, harmed.first);
  if (at == std::string_view::npos) at = before.find(kKeyPrefix);
  for (; at != std::string_view::npos; at = before.find(kKeyPrefix, at + 1)) {
    const std::size_t dot = before.find_first_not_of("0123456789", at + kKeyPrefix.size());
    harm.keys[std::string(before.substr(at, dot - at + 1))] = scheduler_.now();
    if (at >= harmed.end) break;
  }
}

DamageLedger::Extent DamageLedger::extent(const std::string& key, Duration since) const {
  Extent extent;
  for (const auto& [machine, harm] : harms_) {
    // A bad last commit looks like a torn one, and goes whole, unless the checkpoint says that it had been fsynced.
    const std::vector<Disk::Span>& cuts = machine->disk().power_cuts();
    const bool checkpoint_unsure = harm.checkpoint >= since || (!cuts.empty() && cuts.back().end >= since);
    const bool unnoticed = checkpoint_unsure && harm.commits >= since;
    const auto harmed = harm.keys.find(key);
    if (unnoticed || (harmed != harm.keys.end() && harmed->second >= since)) ++extent.machines;
    extent.noticeable &= !unnoticed;
  }
  return extent;
}

}  // namespace kindred::sim
