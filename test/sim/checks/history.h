#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "crdt/object.h"
#include "ring/key.h"
#include "test/sim/world/scheduler.h"

namespace kindred::sim {

// The plain model. It knows each write that clients began, what its author had been shown, and whether it was
// acknowledged; it knows nothing of nodes. Each check throws Failure.
//
// A value names its write. A tombstone, or a value that is shown as expired, has no content, so it stands for any
// delete or expiring write whose context is covered by the context that it came with.
class History {
 public:
  using WriteId = std::size_t;
  enum class Kind { value, tombstone, expiring };

  // Without siblings a read shows only the winner, and a write may replace versions that its author was not shown.
  enum class Siblings { kept, hidden };

  // A tombstone may vanish once it is `grace` old.
  History(const Scheduler& scheduler, Duration grace, Siblings siblings = Siblings::kept)
      : scheduler_(scheduler), grace_(grace), siblings_(siblings) {}

  // The write replaces the siblings of `shown`. A value must be stored with content_for() its id, of any size. One that
  // expires must last for `lifetime`.
  WriteId begin(const ObjectKey& key, Kind kind, const Object& shown, Duration lifetime = {});
  [[nodiscard]] static Content content_for(WriteId id, std::size_t least_bytes = 0);

  // The write has taken effect, so it replaces nothing that begins later.
  void end(WriteId id) { writes_.at(id).ended = scheduler_.now(); }

  // The same, and it is promised to last. At least this many of the key's owners took it.
  void acknowledge(WriteId id, std::uint32_t owners);

  // The write, a delete with no context, also replaced all that check_read() would demand of a read that began with it.
  void replace_acknowledged(WriteId id, std::uint32_t unheard);

  // From now on a value may expire at any time, as when several clocks are wrong.
  void waive_lifetimes() { lifetimes_hold_ = false; }

  // Each sibling was written to this key, and only once.
  void check_genuine(const ObjectKey& key, const Object& object) const;

  // A read honours each write that was acknowledged before it `began`, by more owners than the read left `unheard`.
  // `whole` is false if it shows only the winner.
  void check_read(const ObjectKey& key, const Object& object, Duration began, std::uint32_t unheard,
                  bool whole = true) const;

  // Converged replicas honour every acknowledged write.
  void check_final(const ObjectKey& key, const Object& object, bool whole = true) const;

  [[nodiscard]] static std::string describe(const Object& object);
  [[nodiscard]] static std::string describe(Kind kind);

 private:
  struct Write {
    ObjectKey key;
    Kind kind;
    VectorClock context;
    std::set<WriteId> replaces;  // The values that its author was shown, and all that those or a tombstone replaced.
    Duration began;
    Duration lifetime;
    std::optional<Duration> ended;
    bool acknowledged = false;
    std::uint32_t owners = 0;
  };

  [[nodiscard]] const std::vector<WriteId>& writes_to(const ObjectKey& key) const;
  [[nodiscard]] static bool precedes_read(const Write& write, Duration began, std::uint32_t unheard);

  // The writes that the object's siblings without content may be.
  [[nodiscard]] std::set<WriteId> possible_tombstones(const ObjectKey& key, const Object& object) const;

  // `object` holds the write or something that replaced it, and nothing that the write replaced.
  void check_honours(const Object& object, WriteId id, bool whole, std::string_view where) const;

  // Whether `heir` may have replaced the write, by its context or by a rule of the service.
  [[nodiscard]] bool may_replace(WriteId heir, WriteId id) const;

  // Whether the write is there, or may rightly have gone: by age, or as a tombstone under a put with no context.
  [[nodiscard]] bool accounted_for(WriteId id, const Object& object) const;

  const Scheduler& scheduler_;
  Duration grace_;
  Siblings siblings_;
  bool lifetimes_hold_ = true;
  std::vector<Write> writes_;  // By id.
  std::map<ObjectKey, std::vector<WriteId>> writes_to_;
};

}  // namespace kindred::sim
