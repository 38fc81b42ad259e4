#pragma once

#include <vector>

#include "base/json.h"
#include "mdc_repl/snapshot/catalog.h"
#include "mdc_repl/snapshot/entry.h"

namespace kindred::snapshot {

struct PropertyStep {
  enum class Kind { create_type, update_type, update_bucket };

  Kind kind;
  BucketId target;  // With no name for a type.
  Json properties;
};

// As in "create bucket type ...".
[[nodiscard]] std::string describe_step(const PropertyStep& step);

// What a restore does to a cluster's types and properties before it writes any object. Missing types are made. A merge
// adds the properties that the cluster has not set, and a rewind also puts back those that differ; either leaves those
// alone that were first set since, and those that also govern keys outside the scope. Fails if a type exists with
// another data type. Pure.
Result<std::vector<PropertyStep>> plan_properties(const Catalog& saved, const Catalog& present, const Scope& scope,
                                                  bool rewinding);

}  // namespace kindred::snapshot
