#include "node/db/group_commit.h"

#include <algorithm>
#include <utility>

namespace kindred {

const RowChange* GroupCommit::find(const std::string& row) const {
  for (const Batch* batch : {&open_, writing_ ? &*writing_ : nullptr}) {
    if (batch == nullptr || batch->changes.empty()) continue;
    if (const auto found = batch->changes.find(row); found != batch->changes.end()) return &found->second;
  }
  return nullptr;
}

void GroupCommit::add(std::string row, RowChange change) {
  open_.bytes += row.size() + (change ? change->size() : 0);
  open_.changes.insert_or_assign(std::move(row), std::move(change));
}

void GroupCommit::wait(Callback<Ok> done) {
  if (!open_.changes.empty()) return open_.waiting.push_back(std::move(done));
  if (writing_) return writing_->waiting.push_back(std::move(done));
  done(Ok{});
}

const GroupCommit::Batch& GroupCommit::start_write() {
  constexpr std::size_t kMostReserved = 1024;
  writing_ = std::exchange(open_, {});
  open_.changes.reserve(std::min(writing_->changes.size(), kMostReserved));
  return *writing_;
}

GroupCommit::Batch GroupCommit::finish_write() { return *std::exchange(writing_, std::nullopt); }

std::vector<Callback<Ok>> GroupCommit::discard_open() { return std::exchange(open_, {}).waiting; }

}  // namespace kindred
