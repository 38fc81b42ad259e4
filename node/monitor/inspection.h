#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "crdt/object.h"
#include "node/view/shard_context.h"
#include "ring/key.h"

namespace kindred {

struct ReplicaVersion {
  enum class State {
    current,    // It has the siblings of the merge, which may be none.
    behind,     // It has others, or has lost the content of one.
    missing,    // It has no copy, and another replica has.
    refilling,  // It has no copy, and has yet to receive the key's arc.
    silent,     // It is down, or gave an error.
  };

  std::string node;
  bool owner = false;  // Otherwise it holds a stray.
  State state = State::silent;
  std::string problem;  // Why it is silent.
  Object object;
  bool possibly_lost = false;  // It has lost data of the key's arc, which no other owner had.
};

struct Inspection {
  enum class Finding {
    present,
    deleted,  // All of its siblings are tombstones.
    absent,   // Every owner says that it has no copy.
    unknown,  // No copy was found, but some owner could not say.
  };

  ObjectKey key;
  Arc arc = 0;
  std::vector<ReplicaVersion> replicas;  // Every owner, in order, and then any other member that has a copy.
  Object merged;
  Finding finding = Finding::unknown;
  std::string summary;  // The finding in words, with the owners that could not say.
};

// Asks every member for its copy of the key. Unlike a read, it needs no quorum and repairs nothing.
void inspect_key(ShardContext& shard, const ObjectKey& key, Callback<Inspection> done);

}  // namespace kindred
