#pragma once

#include <cstdint>
#include <string_view>

#include "node/db/row_table.h"
#include "proto/codec.h"

// What the log holds of a commit after its entries.
namespace kindred {

// The end of a commit. Commits are numbered from 1 without a gap.
struct LogPosition {
  std::uint64_t commit = 0;
  std::uint64_t file = 0;
  std::uint64_t offset = 0;
};

// Starts both of a commit's records. Then come its changes, each a row's name and its RowChange, compressed
// together. They are garbage as soon as they are flushed, so each byte of them also makes work for the cleaner.
struct CommitHeading {
  std::uint64_t number = 0;
  std::uint64_t synced = 0;  // The last commit that had been fsynced when this one was written.
  bool restates = false;     // It lists every resident row, as the first commit of each file does.
};

void append_commit_body(std::string& record, const CommitHeading& heading, std::string_view changes);

struct CommitBody {
  CommitHeading heading;
  std::string changes;

  [[nodiscard]] static std::optional<CommitBody> parse(std::string_view body);
};

// Calls visit(name, change) for each. False if the bytes are malformed.
template <typename Visit>
bool read_changes(std::string_view bytes, Visit visit) {
  for (codec::Reader reader(bytes); !reader.at_end();) {
    std::string_view row;
    RowView change;
    if (!reader.read(row) || !reader.read(change)) return false;
    visit(row, change);
  }
  return true;
}

}  // namespace kindred
