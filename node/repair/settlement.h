#pragma once

#include "node/peer/rpc.h"
#include "node/repair/reindexer.h"
#include "node/repair/stray_cleaner.h"

// What every shard answers when another is settling tombstones. reaper.h tells the order of events.
namespace kindred {

struct DeadKey {
  ObjectKey key;
  std::uint64_t digest = 0;
};

// Which of these does the shard lack, in this very version, dead and fsynced?
struct ConfirmTombstones {
  static constexpr MessageKind kKind{30};
  using Reply = std::vector<std::uint32_t>;

  std::vector<DeadKey> keys;
};

struct StrayReport {
  ArcSet unclean;           // Arcs in which it holds a stray.
  std::uint64_t epoch = 0;  // Its store has this epoch, fsynced, from now on.
  Duration max_message_age{};

  // Takes the worse of the two. The epoch stays.
  StrayReport& operator+=(const StrayReport& other);
};

struct ReportStrays {
  static constexpr MessageKind kKind{31};
  using Reply = StrayReport;
};

struct SettledKey {
  ObjectKey key;
  std::vector<Dot> dots;
};

struct RemoveTombstones {
  static constexpr MessageKind kKind{32};
  using Reply = Ok;

  std::vector<SettledKey> keys;
};

// The positions of the keys whose outlines are not as expected. What it has seen is fsynced by then.
Async<std::vector<std::uint32_t>> find_unlike(Store& store, const std::vector<DeadKey>& keys,
                                              std::function<bool(std::size_t, const OpenCopy&)> is_as_expected);

// Has every shard of every member report its strays, and every member remember their epochs, and `also`. Gives the sum
// of the reports. It fails unless all of them answer.
Async<StrayReport> collect_stray_reports(ShardContext& shard, Settings also);

// A shard that owns some keys of a list, and their positions in it.
struct OwnerPart {
  Target owner;
  std::vector<std::size_t> positions;
};

// Of the `chosen` positions. No seat may be empty, as none is while nothing moves.
[[nodiscard]] std::vector<OwnerPart> split_by_owner(const ClusterConfig& config, const std::vector<DeadKey>& keys,
                                                    const std::vector<std::size_t>& chosen);

// Where all members remember a store's last epoch. The setting's stamp is the epoch, so the highest wins.
[[nodiscard]] SettingKey epoch_setting(NodeId node, std::uint32_t shard);

// Whether the members remember a higher epoch for the store that this node had for this shard.
[[nodiscard]] bool is_behind(const ClusterView& view, NodeId node, std::uint32_t shard, std::uint64_t epoch);

// Serves the three messages. It also watches the store's own epoch: a store that is behind the one which the members
// remember was rolled back, and may hold values whose tombstones are gone, so the node starts afresh.
void serve_settlement(ShardContext& shard, Store& store, Replica& replica, const StrayCleaner& stray_cleaner,
                      const Reindexer& reindexer, std::function<bool()> is_salvaging);

}  // namespace kindred
