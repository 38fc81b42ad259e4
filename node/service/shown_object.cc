#include "node/service/shown_object.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <tuple>

#include "crdt/claim.h"
#include "crdt/vtag.h"
#include "node/service/lineage.h"
#include "proto/context.h"

namespace kindred {

bool ShownObject::found() const { return !std::ranges::all_of(siblings, &Sibling::is_deleted); }

bool ShownObject::is_lost() const { return std::ranges::any_of(siblings, &Sibling::is_lost); }

std::size_t ShownObject::size() const {
  std::size_t bytes = context.size();
  for (const Sibling& sibling : siblings) bytes += sizeof(Sibling) + sibling.content.size();
  return bytes;
}

// Made of the dots and not the clock, which may differ between replicas that hold the same siblings.
std::string ShownObject::entity_tag() const {
  if (siblings.size() == 1) return vtag_of(siblings.front().dot);
  std::string vtags;
  for (const Sibling& sibling : siblings) vtags += vtag_of(sibling.dot) + (sibling.is_deleted() ? '-' : '+');
  return fmt::format("{:016x}", XXH3_64bits(vtags.data(), vtags.size()));
}

WallTime ShownObject::last_modified() const {
  return std::ranges::max_element(siblings, {}, &Sibling::written)->written;
}

ShownObject show(const ObjectKey& key, Object object, bool keep_siblings, WallTime now) {
  // A claim that lost may have left its ballot, which is no delete.
  std::erase_if(object.siblings, [](const Sibling& s) { return s.is_deleted() && is_ballot(s.dot); });
  if (object.siblings.empty()) return {};
  hide_erased_parts(object);
  if (!keep_siblings) {
    std::erase_if(object.siblings, [winner = object.winner(now).dot](const Sibling& s) { return s.dot != winner; });
  }
  // Clients of Riak are used to this order.
  std::ranges::sort(object.siblings, {}, [](const Sibling& s) { return std::tie(s.written, s.dot); });
  for (Sibling& sibling : object.siblings) {
    sibling.lineage = {};
    if (!sibling.is_tombstone(now)) continue;
    sibling.kind = Sibling::Kind::tombstone;
    sibling.content = {};
  }
  return {std::move(object.siblings), encode_context(key, object.clock)};
}

std::optional<ShownObject> show_one(const ObjectKey& key, Object object, bool keep_siblings, WallTime now,
                                    std::string_view vtag) {
  const auto unwanted = [&](const Sibling& sibling) { return vtag_of(sibling.dot) != vtag; };
  if (keep_siblings) {
    for (const Sibling& sibling : object.siblings) {
      if (unwanted(sibling)) object.clock.retreat_before(sibling.dot);
    }
  }
  ShownObject shown = show(key, std::move(object), keep_siblings, now);
  std::erase_if(shown.siblings, unwanted);
  if (shown.siblings.empty()) return std::nullopt;
  return shown;
}

}  // namespace kindred
