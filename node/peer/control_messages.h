#pragma once

#include "base/result.h"
#include "node/peer/envelope.h"
#include "node/view/config.h"
#include "node/view/settings.h"

// Requests between a node's shards and its control duties, which are on shard 0, and between members' controls.
namespace kindred {

// Answered once the settings are merged, on disk and in the view of each of the node's shards.
struct SpreadSettings {
  static constexpr MessageKind kKind{50};
  using Reply = Ok;

  Settings settings;
};

struct ChangeSettings {
  static constexpr MessageKind kKind{51};
  using Reply = Ok;

  std::vector<SettingChange> changes;
};

// Creates the type, or deletes it if `type` is empty.
struct ChangeType {
  static constexpr MessageKind kKind{52};
  using Reply = Ok;

  std::string name;
  std::optional<BucketType> type;
  std::uint32_t copies = kDefaultCopies;
};

// Tells a node that its own data cannot be trusted. It sets everything aside and comes back under a new id.
struct StartAfresh {
  static constexpr MessageKind kKind{53};
  using Reply = Ok;

  std::string why;
};

// Gives the configuration version for which the shard has done its part of the move, or zero.
struct GetMoveProgress {
  static constexpr MessageKind kKind{54};
  using Reply = std::uint64_t;
};

}  // namespace kindred
