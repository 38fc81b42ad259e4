#pragma once

#include <string>

#include "base/result.h"

// Short files that people make by hand: passwords, secrets, headers and certificates. "-" is stdin. `what` names the
// content in errors, as in "a password".
namespace kindred {

// Without what editors and copying add unasked: a byte order mark, and blank space at either end. Each line ends in \n,
// whatever it ended in. A file that is empty, is not text or is over 32 KiB is refused.
Result<std::string> read_small_file(const std::string& path, std::string_view what);

// The same, but it must be one line of at most `longest` bytes.
Result<std::string> read_one_line(const std::string& path, std::string_view what, std::size_t longest);

}  // namespace kindred
