#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crdt/object.h"
#include "ring/key.h"

namespace kindred {

// An object as a client sees it.
struct ShownObject {
  std::vector<Sibling> siblings;  // None if the key is unknown. An expired one is `deleted`, and has no content.
  std::string context;            // Empty if the key is unknown.

  // Whether any sibling is live.
  [[nodiscard]] bool found() const;

  // Whether a live sibling is lost. The siblings must then not be given to a client.
  [[nodiscard]] bool is_lost() const;

  // About how much memory it holds.
  [[nodiscard]] std::size_t size() const;

  // These two need a sibling. The entity tag of a lone one is its vtag.
  [[nodiscard]] std::string entity_tag() const;
  [[nodiscard]] WallTime last_modified() const;
};

// Without `keep_siblings` only the winner is shown, and the context covers the losers too.
[[nodiscard]] ShownObject show(const ObjectKey& key, Object object, bool keep_siblings, WallTime now);

// As show(), but of one sibling, whose context covers none of the others that show() would give. Empty if no such
// sibling has that vtag.
[[nodiscard]] std::optional<ShownObject> show_one(const ObjectKey& key, Object object, bool keep_siblings, WallTime now,
                                                  std::string_view vtag);

}  // namespace kindred
