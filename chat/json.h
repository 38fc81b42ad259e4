#pragma once

#include "base/json_text.h"

namespace kindred::chat {
using kindred::check_utf8;
using kindred::ParsedJson;
}  // namespace kindred::chat
