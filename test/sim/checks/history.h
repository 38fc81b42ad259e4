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
// acknowledged; it knows nothing of clocks, dots or nodes. Each check throws Failure.
class History {
 public:
  using WriteId = std::size_t;
  enum class Kind { value, tombstone, expiring };

  // A tombstone may vanish once it is `grace` old.
  History(const Scheduler& scheduler, Duration grace) : scheduler_(scheduler), grace_(grace) {}

  // The write replaces the siblings of `shown`, and must be stored with content_for() its id, of any size.
  WriteId begin(const ObjectKey& key, Kind kind, const Object& shown);
  [[nodiscard]] static Content content_for(WriteId id, std::size_t least_bytes = 0);

  // At least this many of the key's owners took it.
  void acknowledge(WriteId id, std::uint32_t owners);

  // Each sibling was written to this key, and only once.
  void check_genuine(const ObjectKey& key, const Object& object) const;

  // A read honours each write that was acknowledged before it `began`, by more owners than the read left `unheard`.
  void check_read(const ObjectKey& key, const Object& object, Duration began, std::uint32_t unheard) const;

  // Converged replicas honour every acknowledged write.
  void check_final(const ObjectKey& key, const Object& object) const;

  [[nodiscard]] static std::string describe(const Object& object);
  [[nodiscard]] static std::string describe(Kind kind);

 private:
  struct Write {
    ObjectKey key;
    Kind kind;
    std::set<WriteId> replaces;  // What its author was shown, and all that those replaced.
    Duration began;
    std::optional<Duration> acknowledged;
    std::uint32_t owners = 0;
  };

  // `object` holds the write or something that replaced it, and nothing that the write replaced.
  void check_honours(const Object& object, WriteId id, std::string_view where) const;

  // Whether the write is there, or is a tombstone that may rightly have gone: by age, or under a put with no context.
  [[nodiscard]] bool accounted_for(WriteId id, const std::set<WriteId>& present) const;

  const Scheduler& scheduler_;
  Duration grace_;
  std::vector<Write> writes_;  // By id.
  std::map<ObjectKey, std::vector<WriteId>> writes_to_;
};

}  // namespace kindred::sim
