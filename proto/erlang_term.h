#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/json.h"

// The part of Erlang's external term format that MapReduce jobs and their results use.
namespace kindred::erlang {

// What every whole term starts with. Terms within terms do not.
inline constexpr char kVersion = static_cast<char>(131);

// Reads a whole term. Atoms and binaries become strings, and tuples and lists become arrays. Nesting is limited to
// Json::kMaxDepth, and memory follows the bytes that are there, whatever lengths they claim.
Result<Json> read(std::string_view bytes);

// These give terms without kVersion, and take their items so.
[[nodiscard]] std::string integer(std::int64_t number);
[[nodiscard]] std::string binary(std::string_view bytes);
[[nodiscard]] std::string pair(std::string_view first, std::string_view second);
[[nodiscard]] std::string list(std::span<const std::string> items);

}  // namespace kindred::erlang
