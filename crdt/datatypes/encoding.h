#pragma once

#include <string>
#include <string_view>

#include "crdt/datatypes/value.h"

// A value's stored bytes, as docs/datatypes.md describes them.
namespace kindred::datatypes {

[[nodiscard]] std::string encode(const Value& value);

// Any bytes are safe to pass: a client can store what it likes under a data type's content type.
Result<Value> decode(std::string_view bytes);

}  // namespace kindred::datatypes
