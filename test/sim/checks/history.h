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

class DamageLedger;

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

  // The same, and it is promised to last. At least this many of the key's owners took it, and this many nodes.
  void acknowledge(WriteId id, std::uint32_t owners, std::uint32_t nodes = 1);

  // Replicas have converged, so every owner has what was acknowledged.
  void note_rest(std::uint32_t owners);

  // Takes back the promise of each write that was under way at some time in a span that a power cut may have undone.
  void withdraw(Duration first, Duration end);

  // Weakens the promise of each write of the key that `ledger` does not know to have a sound copy. If not all `owners`
  // had it, or one cannot notice its loss, nothing can be promised. Otherwise it is endangered: it stays
  // promised until the operator accepts a loss.
  void allow_for_damage(const ObjectKey& key, const DamageLedger& ledger, std::uint32_t owners);

  // The same for the writes that a quarantined copy holds.
  void allow_for_quarantine(const ObjectKey& key, const Object& copy, std::uint32_t owners);

  // The operator gives up the endangered writes. If the key `has_lost_value`, that may also be one that was never
  // promised, and what it replaced may go with it or come back. Otherwise what they replaced must stay away.
  void accept_loss(const ObjectKey& key, bool has_lost_value);

  // A read says that no owner is sure of the key. What an endangered write replaced may then be all that is left.
  void allow_for_partial_read(const ObjectKey& key);

  // The write, a delete with no context, also replaced all that check_read() would demand of a read that began with it.
  void replace_acknowledged(WriteId id, std::uint32_t unheard);

  // From now on a value may expire at any time, as when several clocks are wrong.
  void waive_lifetimes() { lifetimes_hold_ = false; }

  // From now on a read that finds something may lack other siblings, as while every owner is being salvaged.
  void waive_complete_reads() { reads_are_complete_ = false; }

  // Each sibling was written to this key, and only once.
  void check_genuine(const ObjectKey& key, const Object& object) const;

  // A read honours each write that was acknowledged before it `began`, by more owners than the read left `unheard`.
  // `whole` is false if it shows only the winner.
  void check_read(const ObjectKey& key, const Object& object, Duration began, std::uint32_t unheard,
                  bool whole = true) const;

  // The key's state at a past time honours each write that two nodes had acknowledged by then, and holds none that had
  // not begun.
  void check_as_of(const ObjectKey& key, const Object& object, Duration time) const;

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
    std::uint32_t nodes = 1;
    bool endangered = false;
    bool given_up = false;
    bool may_be_undone = false;
  };

  static void endanger(Write& write, std::uint32_t owners);

  [[nodiscard]] const std::vector<WriteId>& writes_to(const ObjectKey& key) const;
  [[nodiscard]] static bool precedes_read(const Write& write, Duration began, std::uint32_t unheard);

  // The writes that the object's siblings without content may be.
  [[nodiscard]] std::set<WriteId> possible_tombstones(const ObjectKey& key, const Object& object) const;
  [[nodiscard]] bool was_revived_unseen(Object object, WriteId held, const Write& write) const;

  // `object` honours a write if it holds nothing that the write replaced, and holds the write or an heir of it.
  void check_undoes_nothing(const Object& object, WriteId id, std::string_view where) const;
  void check_keeps(const Object& object, WriteId id, bool whole, std::string_view where) const;

  // Whether `heir` may have replaced the write, by its context or by a rule of the service.
  [[nodiscard]] bool may_replace(WriteId heir, WriteId id) const;

  // Whether the write is there, or may rightly have gone: by age, by an accepted loss, or as a tombstone under a put
  // with no context.
  [[nodiscard]] bool accounted_for(WriteId id, const Object& object) const;

  const Scheduler& scheduler_;
  Duration grace_;
  Siblings siblings_;
  bool lifetimes_hold_ = true;
  bool reads_are_complete_ = true;
  std::set<ObjectKey> had_lost_value_;  // Accepting that loss may have written a tombstone on each owner.
  std::vector<Write> writes_;           // By id.
  std::map<ObjectKey, std::vector<WriteId>> writes_to_;
};

}  // namespace kindred::sim
