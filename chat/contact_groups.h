#pragma once

#include <set>
#include <string>
#include <string_view>

#include "chat/document.h"

// A contact's set of groups. Each group has a field of its own, `group:NAME`, so that changes to different groups merge
// even in a program that treats them as unknown fields. The field `group` names one of the groups, for programs that
// know only one, and `group_copy` is written with it. If the two differ, such a program has moved the contact from the
// group in `group_copy` to the one in `group`.
namespace kindred::chat {

// What `group` holds while the contact is in no group.
inline constexpr std::string_view kDefaultGroup = "**Default";

inline constexpr std::size_t kMaxGroups = 32;
inline constexpr std::size_t kLongestGroupName = 1023;

using GroupSet = std::set<std::string, std::less<>>;

struct ContactGroups {
  std::string first{kDefaultGroup};
  GroupSet others;

  [[nodiscard]] GroupSet all() const;
};

// False for the two spellings of "no group".
[[nodiscard]] inline bool names_a_group(std::string_view name) { return !name.empty() && name != kDefaultGroup; }

// Whether the field is `group`, `group_copy` or a `group:NAME`.
[[nodiscard]] bool is_group_field(std::string_view name);

[[nodiscard]] ContactGroups groups_of(const Entry& contact);

// Stamps only the groups that the contact joins or leaves. The first group stays first if it is among `next`.
void set_groups(Entry& contact, const GroupSet& next, WallTime time);

// Forgets the groups that the contact left longest ago, as far as needed to keep the entry well under Fields::kMax.
void drop_old_departures(Entry& contact);

}  // namespace kindred::chat
