#pragma once

#include "node/runtime/async.h"
#include "node/runtime/routine.h"
#include "node/storage/store.h"

namespace kindred {

// Keeps keys in the right tables and groups as time passes and properties change: it files expired keys as
// tombstones, and regroups a bucket's keys when its number of copies or its `repl` property has changed.
class Refiler {
 public:
  Refiler(ShardContext& shard, Store& store);

  // Until this is true, the store's summaries may count keys under the wrong groups.
  [[nodiscard]] bool groups_are_right() const { return store_.state().filed_under == wanted_; }

 private:
  void note_settings();
  void regroup(const Callback<Ok>& done);
  void expire(const Callback<Next>& next);

  ShardContext& shard_;
  Store& store_;
  std::string wanted_;
  std::uint64_t changes_ = 0;
  Routine regrouping_;
  Routine expiring_;
};

}  // namespace kindred
