#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/node_api.h"

// How subcommands name a bucket or a key.
namespace kindred {

// BUCKET and --type, or BUCKET, KEY and --type, followed by `others`.
[[nodiscard]] std::vector<Option> bucket_options(std::vector<Option> others);
[[nodiscard]] std::vector<Option> key_options(std::vector<Option> others);

// What those options name, as a path of the HTTP API.
[[nodiscard]] std::string bucket_path(const Arguments& arguments);
[[nodiscard]] std::string key_path(const Arguments& arguments);

// A 404 may also be about the bucket type or the route.
[[nodiscard]] bool key_was_absent(const HttpAnswer& answer);

}  // namespace kindred
