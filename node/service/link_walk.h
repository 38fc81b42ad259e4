#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/service/found_objects.h"

namespace kindred {

// Follows the links of every object that the step before it reached. An absent bucket or tag matches any.
struct LinkStep {
  std::optional<std::string> bucket;
  std::optional<std::string> tag;
  bool keep = false;
};

// What each kept step reached, with no key twice.
using LinkWalk = std::vector<std::vector<FoundObject>>;

// A link names no type, so it leads into `default`. ErrorCode::not_found if `start` is not found.
void walk_links(Service& service, ObjectKey start, std::vector<LinkStep> steps, Duration timeout,
                Callback<LinkWalk> done);

}  // namespace kindred
