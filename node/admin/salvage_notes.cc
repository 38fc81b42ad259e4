#include "node/admin/salvage_notes.h"

#include <fmt/format.h>

namespace kindred {
namespace {

void add_notes_of(const MemberStatus& node, std::vector<std::string>& notes) {
  const SalvageStatus& salvage = node.figures.salvage;
  if (salvage.stores > 0) {
    std::string note =
        fmt::format("{} is salvaging {} that it set aside, and has read {} of the copies.", node.name,
                    salvage.stores == 1 ? "a store" : fmt::format("{} stores", salvage.stores), salvage.copies_read);
    for (const std::string& obstacle : salvage.obstacles) note += " " + obstacle;
    notes.push_back(std::move(note));
  }
  if (salvage.quarantined > 0) {
    notes.push_back(
        fmt::format("{} has {} in quarantine that may have been deleted{}. Run `kindred quarantine list`, and then "
                    "`merge` or `discard`.",
                    node.name, salvage.quarantined == 1 ? "1 copy" : fmt::format("{} copies", salvage.quarantined),
                    node.state == "leaving" ? ", and cannot leave with them" : ""));
  }
  if (!salvage.foreign.empty()) {
    notes.push_back(
        fmt::format("{} has data of another cluster in {}, which it does not read. Move that away or delete it.",
                    node.name, fmt::join(salvage.foreign, ", ")));
  }
}

}  // namespace

void add_salvage_notes(ClusterStatus& status) {
  ArcsByCopies lost;
  bool salvaging = false;
  for (const MemberStatus& node : status.nodes) {
    add_notes_of(node, status.notes);
    lost.merge(node.figures.possibly_lost);
    salvaging = salvaging || node.figures.salvage.stores > 0;
  }
  for (const auto& [copies, arcs] : lost.sets) {
    status.notes.push_back(fmt::format(
        "Keys with n_val {} may be lost in {} of the {} arcs, whose owners all lost some or all of their data. A key "
        "that is missing there gives an error, one that is there may lack its last write or delete, and no tombstone "
        "is removed. {}",
        copies, arcs.size(), kArcCount,
        salvaging ? "The salvage may bring them back."
                  : "If an owner has another disk, start it on that. Otherwise restore a snapshot. To go on without "
                    "the rest, run `kindred accept-loss`."));
  }
}

}  // namespace kindred
