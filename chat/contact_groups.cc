#include "chat/contact_groups.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "base/json_text.h"

namespace kindred::chat {
namespace {

constexpr std::string_view kFirstGroup = "group";
constexpr std::string_view kFirstGroupCopy = "group_copy";
constexpr std::string_view kMembershipPrefix = "group:";

// Room for one change that replaces a full set of groups by another, and for the contact's other fields.
constexpr std::size_t kRoomyFieldCount = 2 * kMaxGroups + 16;

std::string membership_field(std::string_view group) { return std::string(kMembershipPrefix).append(group); }

bool is_membership(const NamedField& named) { return named.name.starts_with(kMembershipPrefix); }

// A change of `group` by a program that knows only one group.
struct GroupMove {
  std::string_view from;
  const Field* to;

  [[nodiscard]] bool is_later_than(const Field* membership) const {
    return membership == nullptr ||
           std::tie(membership->add_seen, membership->written) < std::tie(to->add_seen, to->written);
  }
};

std::optional<GroupMove> group_move_in(const Entry& contact) {
  const Field* first = contact.fields.find(kFirstGroup);
  const Field* copy = contact.fields.find(kFirstGroupCopy);
  if (first == nullptr || (copy != nullptr && *copy == *first)) return std::nullopt;
  return GroupMove{copy != nullptr ? std::string_view(copy->value.text) : kDefaultGroup, first};
}

// Gives a move the fields of its two groups, with its own stamp, so that `group` can be written over.
void record_group_move(Entry& contact) {
  const auto move = group_move_in(contact);
  if (!move) return;
  const Field to = *move->to;
  for (const std::string& group : {to.value.text, std::string(move->from)}) {
    if (!names_a_group(group)) continue;
    Field& membership = contact.fields[membership_field(group)];
    if (GroupMove{.to = &to}.is_later_than(&membership)) {
      membership = {to.add_seen, to.written, Value::flag(group == to.value.text)};
    }
  }
}

}  // namespace

GroupSet ContactGroups::all() const {
  GroupSet groups = others;
  if (names_a_group(first)) groups.insert(first);
  return groups;
}

bool is_group_field(std::string_view name) {
  return same_name(name, kFirstGroup) || same_name(name, kFirstGroupCopy) || name.starts_with(kMembershipPrefix);
}

ContactGroups groups_of(const Entry& contact) {
  ContactGroups groups;
  const auto move = group_move_in(contact);
  const std::string_view first = contact.text(kFirstGroup, kDefaultGroup);
  bool is_in_first = move.has_value();
  for (const NamedField& named : contact.fields.all) {
    if (!is_membership(named)) continue;
    const std::string_view group = std::string_view(named.name).substr(kMembershipPrefix.size());
    const bool moved = move && (group == first || group == move->from) && move->is_later_than(&named.field);
    const bool is_in = moved ? group == first : named.field.value.is_true();
    if (group == first) {
      is_in_first = is_in;
    } else if (is_in && names_a_group(group)) {
      groups.others.emplace(group);
    }
  }
  if (is_in_first && (names_a_group(first) || groups.others.empty())) {
    groups.first = first;
  } else if (!groups.others.empty()) {
    groups.first = std::move(groups.others.extract(groups.others.begin()).value());
  }
  return groups;
}

void set_groups(Entry& contact, const GroupSet& next, WallTime time) {
  const ContactGroups before = groups_of(contact);
  const GroupSet held = before.all();
  if (held == next) return;
  const std::string_view fallback = next.empty() ? kDefaultGroup : std::string_view(*next.begin());
  const std::string_view first = next.contains(before.first) ? std::string_view(before.first) : fallback;
  if (first != contact.text(kFirstGroup, kDefaultGroup)) {
    record_group_move(contact);
    for (const std::string_view name : {kFirstGroup, kFirstGroupCopy}) contact.set(name, Value::of(first), time);
  }
  GroupSet changed;
  std::ranges::set_symmetric_difference(held, next, std::inserter(changed, changed.end()));
  for (const std::string& group : changed) {
    contact.set(membership_field(group), Value::flag(next.contains(group)), time);
  }
  drop_old_departures(contact);
}

void drop_old_departures(Entry& contact) {
  std::vector<NamedField>& fields = contact.fields.all;
  if (fields.size() <= kRoomyFieldCount) return;
  // A departure from the group in `group` stays, because without it a move there would count again.
  const std::string first = membership_field(contact.text(kFirstGroup));
  const auto departures = std::partition(fields.begin(), fields.end(), [&](const NamedField& named) {
    return !is_membership(named) || named.field.value.is_true() || named.name == first;
  });
  std::ranges::sort(departures, fields.end(), std::greater(),
                    [](const NamedField& named) { return std::tie(named.field.written, named.name); });
  const std::size_t excess =
      std::min(fields.size() - kRoomyFieldCount, static_cast<std::size_t>(fields.end() - departures));
  fields.erase(fields.end() - static_cast<std::ptrdiff_t>(excess), fields.end());
}

}  // namespace kindred::chat
