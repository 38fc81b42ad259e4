#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "ring/key.h"

namespace kindred {

class Service;

struct PreflistEntry {
  Arc arc = 0;
  std::string node;
  bool owner = false;  // Otherwise it stands in for an owner that is down.
};

// The members that a write of this key would go to now. Riak's clients expect `n_val` entries, so where fewer members
// are up, some appear more than once.
Result<std::vector<PreflistEntry>> preflist_of(Service& service, const ObjectKey& key);

}  // namespace kindred
