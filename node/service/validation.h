#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "crdt/content.h"
#include "node/view/options.h"

// What names, values and index entries may be. Pure.
namespace kindred {

// `what` starts the error's message, as in "Key cannot be zero-length".
Status check_name(std::string_view what, std::string_view name, const Limits& limits);

// Checks sizes, links and index entries, and leaves the entries sorted, distinct and in their stored spelling.
Status prepare_content(Content& content, const Limits& limits);

// In lower case. It must end in _bin or _int.
Result<std::string> stored_index_name(std::string_view name);

[[nodiscard]] inline bool is_integer_index(std::string_view stored_name) { return stored_name.ends_with("_int"); }

// An integer index's term without its plus sign or leading zeros; any other as it is.
Result<std::string> stored_term(std::string_view stored_name, std::string term, const Limits& limits);

}  // namespace kindred
