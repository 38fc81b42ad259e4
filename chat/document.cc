#include "chat/document.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/json_text.h"

namespace kindred::chat {
namespace {

// Moves what only `from` has into `into`, and calls `combine` for the names that both have. Siblings mostly have the
// same names, so it searches only where the two differ.
template <typename Map, typename Combine>
void join(Map& into, Map& from, Combine combine) {
  auto ours = into.begin();
  for (auto theirs = from.begin(); theirs != from.end();) {
    if (ours == into.end() || ours->first != theirs->first) {
      ours = into.lower_bound(theirs->first);
      if (ours == into.end() || ours->first != theirs->first) {
        into.insert(ours, from.extract(theirs++));
        continue;
      }
    }
    combine((ours++)->second, (theirs++)->second);
  }
}

void keep_greater(Field& ours, Field& theirs) {
  if (ours < theirs) ours = std::move(theirs);
}

bool removed_before(const Entry& entry, WallTime time) { return entry.removed != kNever && entry.removed < time; }

}  // namespace

const Field* Fields::find(std::string_view name) const {
  for (const NamedField& named : all) {
    if (same_name(named.name, name)) return &named.field;
  }
  return nullptr;
}

Field* Fields::find(std::string_view name) { return const_cast<Field*>(std::as_const(*this).find(name)); }

Field& Fields::operator[](std::string_view name) {
  if (Field* found = find(name)) return *found;
  return all.emplace_back(name, true, "").field;
}

void Fields::put(std::string_view name, std::string_view text, bool is_string) {
  if (Field* found = find(name)) {
    found->value = {is_string, std::string(text)};
  } else {
    all.emplace_back(name, is_string, text);
  }
}

bool Fields::operator==(const Fields& other) const { return std::ranges::is_permutation(all, other.all); }

const Value* Entry::find(std::string_view name) const {
  const Field* field = fields.find(name);
  return field != nullptr && field->add_seen > removed ? &field->value : nullptr;
}

std::string_view Entry::text(std::string_view name, std::string_view otherwise) const {
  const Value* value = find(name);
  return value != nullptr ? std::string_view(value->text) : otherwise;
}

std::optional<std::int64_t> Entry::integer(std::string_view name) const {
  return parse_integer<std::int64_t>(text(name));
}

void Entry::set(std::string_view name, Value value, WallTime time) {
  Field written{added, time, std::move(value)};
  keep_greater(fields[name], written);
}

void Entry::merge(Entry&& other) {
  const bool same_removal = removed == other.removed;
  added = std::max(added, other.added);
  removed = std::max(removed, other.removed);
  if (fields.all.empty()) fields.all.swap(other.fields.all);
  for (auto& [name, field] : other.fields.all) keep_greater(fields[name], field);
  if (!same_removal) tidy();
}

void Entry::tidy() {
  if (!exists()) added = kNever;
  std::erase_if(fields.all, [this](const NamedField& named) { return named.field.add_seen <= removed; });
}

void Document::merge(Document other) {
  join(entries, other.entries, [](Entry& ours, Entry& theirs) { ours.merge(std::move(theirs)); });
  join(members, other.members, keep_greater);
  kept_log.merge(other.kept_log);
  latest = std::max(latest, other.latest);
  forgotten = std::max(forgotten, other.forgotten);
}

WallTime Document::tick(WallTime now) {
  latest = std::max(now, std::max(latest, kDawn) + Duration(1));
  return latest;
}

const Entry* Document::find(std::string_view id) const {
  const auto found = entries.find(id);
  return found != entries.end() && found->second.exists() ? &found->second : nullptr;
}

Entry* Document::find(std::string_view id) { return const_cast<Entry*>(std::as_const(*this).find(id)); }

std::size_t Document::count() const {
  return std::ranges::count_if(entries, [](const auto& entry) { return entry.second.exists(); });
}

Entry& Document::add(std::string_view id, WallTime time) {
  Entry& entry = entries[std::string(id)];
  if (time > entry.removed) entry.added = std::max(entry.added, time);
  latest = std::max(latest, time);
  return entry;
}

void Document::remove(std::string_view id, WallTime time) {
  entries[std::string(id)].merge({.removed = time});
  latest = std::max(latest, time);
}

std::string_view Document::member(std::string_view name) const {
  const auto found = members.find(name);
  return found != members.end() ? std::string_view(found->second.value.text) : std::string_view();
}

void Document::set_member(std::string_view name, Value value, WallTime time) {
  Field written{time, time, std::move(value)};
  keep_greater(members[std::string(name)], written);
  latest = std::max(latest, time);
}

std::size_t Document::removals_before(WallTime time) const {
  return std::ranges::count_if(entries, [time](const auto& entry) { return removed_before(entry.second, time); });
}

void Document::forget_removals_before(WallTime time) {
  for (auto& [id, entry] : entries) {
    if (removed_before(entry, time)) forgotten = std::max(forgotten, std::exchange(entry.removed, kNever));
  }
  std::erase_if(entries, [](const auto& entry) { return entry.second == Entry{}; });
}

}  // namespace kindred::chat
