#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "node/service/shown_object.h"

namespace kindred {

// Stands for any entity tag.
inline constexpr std::string_view kAnyTag = "*";

// A version that a client names, in any of the ways that the two protocols have. The first that is given counts.
struct NamedVersion {
  std::optional<std::vector<std::string>> entity_tags;
  std::optional<std::string> context;
  std::optional<WallTime> as_of;  // To the second.

  [[nodiscard]] bool given() const { return entity_tags || context || as_of; }
};

struct Conditions {
  NamedVersion must_be;      // If-Match, If-Unmodified-Since, if_not_modified.
  NamedVersion must_not_be;  // If-None-Match, If-Modified-Since, if_none_match, if_modified.

  // As the protobuf messages and batches give them.
  [[nodiscard]] static Conditions from_flags(bool if_none_match, bool if_not_modified, const std::string& context);

  [[nodiscard]] bool any() const { return must_be.given() || must_not_be.given(); }

  // If-None-Match: *, or if_none_match.
  [[nodiscard]] bool need_absence() const;
};

// Whether the key is live and still at that version. It fails only for a damaged context.
Result<bool> is_at(const NamedVersion& version, const ObjectKey& key, const ShownObject& current);

// ErrorCode::precondition_failed, with Riak's text, unless the conditions hold.
Status check_conditions(const Conditions& conditions, const ObjectKey& key, const ShownObject& current);

}  // namespace kindred
