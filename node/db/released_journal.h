#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "node/db/row_table.h"

// A database of format 1 kept the commits that LevelDB did not have yet in numbered journal files. They are replayed
// until their rows have been flushed. One journal file always stays, holding only the folder's format, because that
// is where every release looks for it. Every call blocks.
namespace kindred {

class Files;

// Fails if the folder is from a newer release.
Status check_folder_format(Files& files, const std::string& folder);

struct JournalEnd {
  std::uint64_t next_file = 1;
  std::uint64_t last_bytes = 0;  // Of the whole records in the file before that.
  bool lacks_end = false;        // Its last commits were fsynced, and are gone.
  bool has_gap = false;          // Earlier ones are.
};

// Hands `apply` the changes in the files from number `first` on, or in all if that is zero. It passes over those that
// are damaged.
Result<JournalEnd> replay_journal(Files& files, const std::string& folder, std::uint64_t first,
                                  const std::function<void(std::string_view, RowView)>& apply);

// Makes the journal durable, and ends it with the file that says the format. No earlier release opens it after this.
Status close_journal(Files& files, const std::string& folder, const JournalEnd& end);

// A number above that of every journal file.
Result<std::uint64_t> next_journal_number(Files& files, const std::string& folder);

void remove_journal_before(Files& files, const std::string& folder, std::uint64_t number);

}  // namespace kindred
