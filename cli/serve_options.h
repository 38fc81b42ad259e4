#pragma once

#include <vector>

#include "cli/command.h"
#include "node/api/security/options.h"
#include "node/options.h"
#include "node/runtime/real/stderr_log.h"

namespace kindred {

struct ServeOptions {
  NodeOptions node;  // Its addresses are those that others are told.
  LogLevel log_level = LogLevel::info;
  LogFormat log_format = LogFormat::text;

  // Which of the flags that a data folder fixes were given. The others follow the folder.
  struct {
    bool name = false;
    bool cluster = false;
    bool shards = false;
  } given;

  // What to listen on.
  Address pb;
  Address http;
  Address peer;

  std::string link_key;  // The path of the key file. Empty if links to peers are unprotected.

  SecurityOptions security;
  std::string exposure;  // What --insecure leaves unguarded, in words.
};

// The flags of `serve`. All but --config are also the keys of its file.
[[nodiscard]] std::vector<Option> serve_flags();

// Names go into logs, folder names and lists of members as they are.
Status check_name(std::string_view flag, const std::string& name);

// Reads the value of --members.
Result<std::vector<Founder>> parse_founders(const std::string& list);

// A flag on the command line wins over the same key in the file.
Result<ServeOptions> read_serve_options(Arguments arguments);

}  // namespace kindred
