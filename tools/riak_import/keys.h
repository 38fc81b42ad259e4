#pragma once

#include "tools/riak_import/pass.h"
#include "tools/riak_import/translation.h"

// What each pass of an import does with one key.
namespace kindred::riak_import {

// Gives whether anything was written.
Result<bool> copy_key(Sides& sides, const ObjectKey& key, const Policy& policy);

// For a key that the source listed. Gives whether the sides differ, and says how on stderr.
Result<bool> compare_key(Sides& sides, const ObjectKey& key, const Policy& policy);

// For a key that Kindred listed. Gives whether the source lacks it, and says so on stderr.
Result<bool> check_in_source(Sides& sides, const ObjectKey& key);

}  // namespace kindred::riak_import
