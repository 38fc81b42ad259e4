#pragma once

#include <functional>
#include <memory>

#include "node/db/engine.h"
#include "node/db/journal.h"

namespace kindred {

// Where committed rows are: the recent ones in a table in memory and in the journal, and the others in LevelDB. A row
// that is written a thousand times thus reaches LevelDB once, and rows reach it in order of name, which is its
// cheapest way. It is used on one loop, except as noted.
class Layers {
 public:
  static Result<std::unique_ptr<Layers>> open(leveldb::Env& files, const std::string& path, std::uint64_t memory_bytes);

  Engine& engine() { return *engine_; }
  Journal& journal() { return *journal_; }

  // The value lasts until the next call.
  Result<std::optional<std::string_view>> get(const std::string& row);

  // Takes changes that the journal has.
  void absorb(RowChanges& changes);

  // Makes cursors over the present rows. They may be made and used on another thread if the layers were frozen before
  // this call and stay so. Changes meanwhile are held apart.
  [[nodiscard]] std::function<Cursor()> cursors() const;
  void freeze() { frozen_ = true; }
  void thaw();

  // Sets the recent table aside to be flushed, and starts an empty one. The journal must have just been rolled, and
  // the layers be neither frozen nor sealed.
  void seal();
  [[nodiscard]] const RowTable* sealed() const { return sealed_.get(); }

  // Once LevelDB has all of it. Cursors that were made before still read it.
  std::unique_ptr<RowTable> take_sealed() { return std::move(sealed_); }

  // How near the recent table or its journal file is to its share of the memory: 0 when empty, and 1 there.
  [[nodiscard]] double fullness() const;
  [[nodiscard]] std::uint64_t unflushed_bytes() const { return recent_->bytes() + (sealed_ ? sealed_->bytes() : 0); }
  [[nodiscard]] std::uint64_t recent_erasures() const { return recent_erasures_; }

 private:
  Layers(leveldb::Env& files, std::uint64_t memory_bytes) : files_(files), memory_bytes_(memory_bytes) {}

  leveldb::Env& files_;
  std::uint64_t memory_bytes_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Journal> journal_;

  // Newest first.
  RowTable held_;
  std::unique_ptr<RowTable> recent_ = std::make_unique<RowTable>();
  std::unique_ptr<RowTable> sealed_;

  bool frozen_ = false;
  std::uint64_t journalled_bytes_ = 0;
  std::uint64_t recent_erasures_ = 0;
  std::string fetched_;
};

}  // namespace kindred
