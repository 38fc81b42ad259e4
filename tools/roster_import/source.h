#pragma once

#include "tools/roster_import/staged_rosters.h"
#include "tools/roster_import/table_file.h"

namespace kindred {

struct RosterSource {
  std::string place;                       // A database's URL, a file, or - for stdin.
  std::string password;                    // The database's, unless the URL or the library's own files have it.
  std::optional<std::string> groups_file;  // `rostergroups`, when `place` is a text file.
  std::optional<std::string> host;         // Only the rows with this `server_host`.
  std::optional<std::string> encoding;
  FileOptions file;

  [[nodiscard]] bool is_database() const;
};

struct SourceListener {
  std::function<void()> on_row;
  std::function<void(const std::string& where_and_why)> on_bad_row;  // Which is left out.
  std::function<void(const std::string&)> on_remark;
};

// Reads all of the source's contacts and groups. If it fails, nothing that it has staged may be used.
Status stage_rosters(const RosterSource& source, StagedRosters& staged, const SourceListener& listener);

}  // namespace kindred
