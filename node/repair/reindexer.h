#pragma once

#include "node/runtime/periodic_job.h"
#include "node/store/versions.h"

namespace kindred {

// Keeps keys in the right tables and groups as time passes and properties change: it files expired keys as
// tombstones, and regroups a bucket's keys when its number of copies or its `repl` property has changed.
class Reindexer {
 public:
  Reindexer(ShardContext& shard, Store& store);

  // Until this is true, the store's summaries may count keys under the wrong groups.
  [[nodiscard]] bool groups_are_right() const { return store_.state().filed_under == wanted_; }

 private:
  void note_settings();
  Async<Ok> regroup();
  Async<Ok> regroup_page(std::vector<KeyVersion> versions);
  Async<Ok> expire();

  ShardContext& shard_;
  Store& store_;
  std::string wanted_;
  std::uint64_t changes_ = 0;
  PeriodicJob regrouping_;
  PeriodicJob expiring_;
};

}  // namespace kindred
