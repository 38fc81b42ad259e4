#pragma once

#include "mdc_repl/snapshot/file.h"
#include "mdc_repl/snapshot/loader.h"

namespace kindred::snapshot {

struct ImportOptions {
  Scope scope;  // Also gives the type and bucket to a line that names none.
  bool overwrite = false;
  bool revive_deleted = false;
};

struct ImportCounts {
  LoadCounts written;
  std::uint64_t skipped = 0;  // Lines outside the scope.
};

// Writes a file of JSON Lines to the cluster. A line that cannot be parsed, or that the cluster refuses, is reported
// with its number and does not stop the others.
Result<ImportCounts> import_lines(
    const BulkClient& cluster, File& file, const ImportOptions& options, const std::function<void()>& on_key,
    const std::function<void(std::uint64_t line, const std::string& problem)>& on_problem);

}  // namespace kindred::snapshot
