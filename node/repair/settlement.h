#pragma once

#include "node/peer/rpc.h"
#include "node/repair/refiler.h"
#include "node/repair/releaser.h"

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

struct Testimony {
  ArcSet unclean;          // Arcs in which it holds a stray, or which it is refilling.
  std::uint64_t mark = 0;  // Its store has this mark, fsynced, from now on.
  Duration max_message_age{};

  // Takes the worse of the two. The mark stays.
  Testimony& operator+=(const Testimony& other);
};

struct Testify {
  static constexpr MessageKind kKind{31};
  using Reply = Testimony;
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

// Has every shard of every member testify, and every member remember their marks, and `also`. Gives the sum of what
// they said. It fails unless all of them answer.
void hear_members(ShardContext& shard, Settings also, Callback<Testimony> done);

// Calls `visit` at once for each shard that owns any of the `chosen` keys, with the positions of those that it owns.
// No seat may be empty, as none is while nothing moves.
using OwnerVisit = std::function<void(Target, const std::vector<std::size_t>&, Callback<Ok>)>;
void for_each_owner(const ClusterConfig& config, const std::vector<DeadKey>& keys,
                    const std::vector<std::size_t>& chosen, const OwnerVisit& visit, Callback<Ok> done);

// Where all members remember a store's last mark. The setting's stamp is the mark, so the highest wins.
[[nodiscard]] SettingKey mark_setting(NodeId node, std::uint32_t shard);

// Serves the three messages. It also watches the store's own mark: a store that is behind the mark which the
// members remember was rolled back, and may hold values whose tombstones are gone, so the node starts afresh.
void take_part_in_settlement(ShardContext& shard, Store& store, Replica& replica, const Releaser& releaser,
                             const Refiler& refiler);

}  // namespace kindred
