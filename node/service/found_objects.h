#pragma once

#include <vector>

#include "node/service/pages.h"
#include "node/service/shown_object.h"

namespace kindred {

class Deadline;
class Service;

struct FoundObject {
  ObjectKey key;
  ShownObject object;

  [[nodiscard]] std::size_t size() const { return key.name.size() + object.size(); }
};

// Reads the keys in order, a few at a time, and leaves out those that are not found. Its callers' replies have no place
// for the partial mark, so such a read is an error.
[[nodiscard]] Pages<FoundObject> find_objects(Service& service, std::vector<ObjectKey> keys, const Deadline& deadline);

}  // namespace kindred
