#pragma once

#include <fstream>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"

namespace kindred {

// Opens a file so that it can be read several times. The path - is stdin. A pipe is copied to a temporary file that has
// no name, and so is a file with an `encoding`, which is any that iconv knows and is turned into UTF-8.
Result<std::unique_ptr<std::filebuf>> open_text_file(const std::string& path,
                                                     const std::optional<std::string>& encoding);

}  // namespace kindred
