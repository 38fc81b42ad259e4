#pragma once

#include "tools/riak_import/pass.h"

namespace kindred::riak_import {

// Gives the counter up to which a bucket's imported versions may have been deleted without trace.
using DeletedUpTo = std::function<std::uint64_t(const BucketId&)>;

struct ImportOptions {
  PassOptions pass;
  std::string type;
  std::optional<std::string> bucket;  // Empty for all of the type's.
  bool copy = true;
  bool verify = false;
  bool overwrite = false;
  std::uint64_t listings = 1;  // Of each of the source's buckets.
  std::string state_dir;       // Where progress is noted.
  std::string target_name;     // Keeps the progress of imports into different clusters apart.
  ActorId importer{};          // The actor that the server knows imported versions by.
  std::function<Result<DeletedUpTo>()> fetch_deleted_up_to;  // Called once, before copying.
};

struct Summary {
  Tally copied;
  Tally compared;  // Its changed keys are those that differ.
};

// Copies one bucket type from Riak, compares the two sides, or does both. It resumes an import that was cut short.
Result<Summary> run_import(const ImportOptions& options);

}  // namespace kindred::riak_import
