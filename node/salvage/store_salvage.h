#pragma once

#include <map>
#include <memory>

#include "node/repair/throttle.h"
#include "node/salvage/doubt.h"
#include "node/salvage/quarantine.h"
#include "node/store/old_store.h"
#include "node/store/set_aside.h"
#include "node/store/store.h"

namespace kindred {

// What the salvage of any store works with.
struct SalvageContext {
  ShardContext& shard;
  Store& store;  // The one in use.
  Files& files;
  Quarantine& quarantine;
  Throttle& throttle;
  std::map<NodeId, ClusterId> former_ids;
};

// Reads one store that was set aside, and merges each copy into this node's stores or quarantines it. Both may be
// repeated, so after a crash it simply starts again.
class StoreSalvage {
 public:
  enum class Stage {
    unopened,
    opened,     // It waits to hear the other members, unless the store has this node's id.
    merging,    // The arcs for which the store is current. They need no questions.
    screening,  // The other arcs. Each copy is compared with the owners', so it needs every member.
    read,
    foreign,
  };

  StoreSalvage(SalvageContext& context, SetAsideStore store);

  // Goes as far as it can. After a failure, or when more members are up, it goes on from where it was.
  Async<Ok> advance();

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::uint64_t copies_read() const { return copies_read_; }

  // Set while the folder itself cannot be read.
  [[nodiscard]] const std::optional<Error>& read_failure() const { return read_failure_; }

  // Once it has been read: the arcs in which it had a copy, and those of which it had every key.
  [[nodiscard]] const ArcSet& arcs_seen() const { return arcs_seen_; }
  [[nodiscard]] const ArcsByCopies& whole() const { return whole_; }

 private:
  void start_again();
  Async<Ok> open();
  void classify();
  Async<Ok> salvage_page();
  Async<Ok> screen(const OldCopy& copy, std::vector<QuarantinedCopy>& doubtful);
  void enter(Stage stage);

  template <typename T>
  Async<T> on_disk(std::function<Result<T>()> work);

  SalvageContext& context_;
  ShardContext& shard_;
  std::string path_;
  std::uint32_t old_shard_;
  Stage stage_ = Stage::unopened;
  std::shared_ptr<OldStore> store_;
  Origin origin_ = Origin::unknown;
  ArcSet current_;  // Arcs that are merged without questions.
  ArcSet arcs_seen_;
  ArcsByCopies whole_;
  std::string position_;
  std::vector<QuarantinedCopy> doubtful_;  // Gathered until they fill a file.
  std::uint64_t copies_read_ = 0;
  std::optional<Error> read_failure_;
};

}  // namespace kindred
