#pragma once

#include "tools/roster_import/file_header.h"

namespace kindred {

// Visits the rows below a file's header, read in one dialect. It leaves out what is no row: empty lines, the header
// again, a footer such as "(4 rows)". `evidence` is filled in even if it fails.
//
// It fails if the rows do not fit the header, which is what a separator or a line break inside a cell leads to. That
// may show only in a later row, so nothing that was visited may be used before it has returned.
Status for_each_row(std::streambuf& text, const FileHeader& header, Dialect dialect, const RowVisitor& visit,
                    Evidence& evidence);

}  // namespace kindred
