#pragma once

#include "node/peer/envelope.h"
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

// Where all members remember a store's last mark. The setting's stamp is the mark, so the highest wins.
[[nodiscard]] SettingKey mark_setting(NodeId node, std::uint32_t shard);

// Serves the three messages. It also watches the store's own mark: a store that is behind the mark which the
// members remember was rolled back, and may hold values whose tombstones are gone, so the node starts afresh.
void take_part_in_settlement(ShardContext& shard, Store& store, Replica& replica, const Releaser& releaser,
                             const Refiler& refiler);

}  // namespace kindred
