#pragma once

#include <string_view>
#include <vector>

#include "cli/command.h"

// `kindred import riak://HOST:PORT`.
namespace kindred::riak_import {

inline constexpr std::string_view kScheme = "riak://";

// Those that only this kind of import has.
[[nodiscard]] std::vector<Option> options();

// It also reads --node, --json, --type, --bucket, --overwrite and --revive-deleted.
[[nodiscard]] Outcome run(std::string_view url, const Arguments& arguments);

}  // namespace kindred::riak_import
