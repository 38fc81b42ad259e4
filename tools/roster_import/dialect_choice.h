#pragma once

#include "tools/roster_import/file_header.h"

namespace kindred {

// Reads the whole file in each dialect that its header allows, and gives the one that can have written it. Fails if
// none can, or if two can and they give different cells.
//
// One case is settled by custom: a file with tabs whose backslashes are all common escapes is taken as escaped, though
// a plain file could hold the same bytes.
Result<Dialect> choose_dialect(std::streambuf& text, const FileHeader& header);

}  // namespace kindred
