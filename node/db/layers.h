#pragma once

#include <functional>
#include <memory>

#include "node/db/engine.h"
#include "node/db/row_cache.h"

namespace kindred {

// Where committed rows are: the recent ones in a table in memory and in the log, and the others in LevelDB. A row
// that is written a thousand times thus reaches LevelDB once, and rows reach it in order of name, which is its
// cheapest way. It is used on one loop, except as noted.
class Layers {
 public:
  // It blocks.
  static Result<std::unique_ptr<Layers>> open(std::unique_ptr<Engine> engine, leveldb::Env& clock,
                                              std::uint64_t memory_bytes, Classify classify);

  Engine& engine() { return *engine_; }
  [[nodiscard]] const ResidentRows& resident() const { return resident_; }

  // Empty if only LevelDB knows. The value lasts until the next call.
  [[nodiscard]] std::optional<RowView> find(const std::string& row) const;

  // Takes what LevelDB said of a row that find() does not know, if no table has been flushed since it was asked.
  void remember(const std::string& row, RowView value);
  [[nodiscard]] std::uint64_t flushes() const { return flushes_; }

  // Takes changes that the log has.
  void absorb(std::string_view row, RowView change);
  void note_logged(std::uint64_t bytes) { logged_bytes_ += bytes; }

  // Makes cursors over the present rows. They may be made and used on another thread if the layers were frozen before
  // this call and stay so. Changes meanwhile are held apart.
  [[nodiscard]] std::function<Cursor()> cursors(std::shared_ptr<const LogFiles> files) const;
  void freeze() { frozen_ = true; }
  void thaw();

  // Sets the recent table aside to be flushed, and starts an empty one. The layers must be neither frozen nor sealed.
  void seal();
  [[nodiscard]] const RowTable* sealed() const { return sealed_.get(); }

  // Once LevelDB has all of it. Cursors that were made before still read it.
  std::unique_ptr<RowTable> take_sealed();

  // How near the recent table, or its part of the log, is to its limit: 0 when empty, and 1 there.
  [[nodiscard]] double fullness() const;
  [[nodiscard]] std::uint64_t logged_bytes() const { return logged_bytes_; }
  [[nodiscard]] std::uint64_t unflushed_bytes() const { return recent_->bytes() + (sealed_ ? sealed_->bytes() : 0); }
  [[nodiscard]] std::uint64_t recent_erasures() const { return recent_erasures_; }

 private:
  Layers(std::unique_ptr<Engine> engine, leveldb::Env& clock, std::uint64_t memory_bytes, Classify classify);

  std::unique_ptr<Engine> engine_;
  leveldb::Env& clock_;
  std::uint64_t memory_bytes_;
  Classify classify_;

  // These two always have a row's latest committed value, if they have it at all.
  ResidentRows resident_;
  RowCache cache_;

  // Newest first.
  std::unique_ptr<RowTable> held_ = std::make_unique<RowTable>();
  std::unique_ptr<RowTable> recent_ = std::make_unique<RowTable>();
  std::unique_ptr<RowTable> sealed_;

  bool frozen_ = false;
  std::uint64_t flushes_ = 0;
  std::uint64_t logged_bytes_ = 0;
  std::uint64_t recent_erasures_ = 0;
};

}  // namespace kindred
