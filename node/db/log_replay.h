#pragma once

#include <functional>

#include "node/db/commit_record.h"
#include "node/db/log_file.h"

namespace kindred {

struct Replayed {
  LogPosition end;        // Where the next commit belongs. Whatever follows was never acknowledged as fsynced.
  LogPosition synced;     // What lies between this and `end` may be only in the operating system's memory.
  bool restated = false;  // Some commit listed every resident row.

  // Of commits that had been fsynced:
  bool lacks_rows = false;  // Some changes could not be read.
  bool has_gap = false;     // A commit could not be read at all, and none since has restated the resident rows.
  bool lacks_end = false;   // The last ones could not be read at all.

  [[nodiscard]] bool is_whole() const { return !lacks_rows && !lacks_end; }
};

// Hands `apply` the changes of each commit after `from`. Of a commit whose rows are damaged, those are its changes to
// resident rows. `checkpoint` is a commit that is known to have been fsynced. It blocks.
//
// A power cut may leave any part of the commits that were not fsynced, so the first flaw among those ends the log. A
// flaw before them is damage, and costs only the record that it is in.
Replayed replay_log(const LogFiles& files, LogPosition from, std::uint64_t checkpoint,
                    const std::function<void(const CommitHeading&, std::string_view changes)>& apply);

// Makes the files end as `replayed` says, durably, and gives those that hold nothing and must be removed.
Result<std::vector<LogFile::Name>> trim_log(LogFiles& files, const Replayed& replayed);

}  // namespace kindred
