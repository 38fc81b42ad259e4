#pragma once

#include <optional>
#include <vector>

#include "base/result.h"
#include "node/db/row_table.h"

namespace kindred {

// The changes that are not in the journal yet: the batch that is being written, if any, and the open one that gathers
// all later changes. Pure.
class GroupCommit {
 public:
  struct Batch {
    RowChanges changes;
    std::size_t bytes = 0;
    std::vector<Callback<Ok>> waiting;
  };

  // The latest change of the row. Null if there is none.
  [[nodiscard]] const RowChange* find(const std::string& row) const;

  void add(std::string row, RowChange change);

  // `done` joins the batch that holds the latest change. With no change under way, it is called at once.
  void wait(Callback<Ok> done);

  [[nodiscard]] const Batch& open() const { return open_; }
  [[nodiscard]] bool is_writing() const { return writing_.has_value(); }

  // Closes the open batch. It does not change until finish_write(), so another thread may read it.
  const Batch& start_write();
  Batch finish_write();

  // After a failed write: drops the open batch, and gives its waiters.
  std::vector<Callback<Ok>> discard_open();

 private:
  Batch open_;
  std::optional<Batch> writing_;
};

}  // namespace kindred
