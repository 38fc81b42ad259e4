#include "chat/count_tree.h"

#include <algorithm>

#include "base/ascii.h"
#include "chat/digits.h"

namespace kindred::chat {
namespace {

constexpr std::size_t kDigitsPerLevel = 2;
constexpr unsigned kFanOut = 100;
constexpr std::size_t kLeafCapacity = 128;
constexpr std::size_t kReadAheadDigits = 8;  // A node at this depth spans 100 seconds.
constexpr std::string_view kHighest = "highest";

static_assert(kLeafCapacity >= kFanOut && kPositionDigits % kDigitsPerLevel == 0, "the deepest nodes must be leaves");

// A child's count is a top-level value named by its digits. It is stamped with itself, so that the greater wins.
bool names_child(std::string_view name) { return name.size() == kDigitsPerLevel; }

std::uint64_t count_of_child(const Field& field) { return parse_integer<std::uint64_t>(field.value.text).value_or(0); }

bool has_children(const Document& node) {
  return std::ranges::any_of(node.members, [](const auto& member) { return names_child(member.first); });
}

void raise_child_count(Document& node, std::string_view child, std::uint64_t count) {
  const auto number = static_cast<std::int64_t>(count);
  node.set_member(child, Value::of(number), kDawn + Duration(number));
}

// A node with children lists positions too if a writer that had not seen the split added them.
void gather_listed(const Document& node, std::string_view digits, CountTrees::Positions& positions) {
  for (const auto& [position, entry] : node.entries) {
    if (entry.exists() && is_position(position) && position.starts_with(digits)) positions.insert(position);
  }
}

std::map<std::string, CountTrees::Positions> by_child(const CountTrees::Positions& positions, std::size_t depth) {
  std::map<std::string, CountTrees::Positions> children;
  for (const Position& position : positions) children[position.substr(depth, kDigitsPerLevel)].insert(position);
  return children;
}

}  // namespace

std::uint64_t CountTrees::count(const std::string& root, std::string_view from, std::string_view to,
                                const Positions& more) {
  return from < to ? count_under(root, "", {from, to}, more) : 0;
}

// Digit by digit, the greatest bound that leaves `rank` positions at or above it.
Position CountTrees::from_the_top(const std::string& root, std::uint64_t rank, std::string_view from,
                                  const Positions& more) {
  const auto has_enough = [&](std::string_view bound) {
    return count(root, std::max(bound, from), kPastAllPositions, more) >= rank;
  };
  if (!has_enough("")) return {};
  Position found;
  while (found.size() < kPositionDigits && lacking_.empty()) {
    unsigned low = 0;
    for (unsigned high = kFanOut; high - low > 1;) {
      const unsigned middle = (low + high) / 2;
      (has_enough(found + zero_padded(middle, kDigitsPerLevel)) ? low : high) = middle;
    }
    found += zero_padded(low, kDigitsPerLevel);
  }
  return found;
}

bool CountTrees::holds(const std::string& root, const Position& position) {
  for (std::size_t depth = 0; depth < kPositionDigits; depth += kDigitsPerLevel) {
    const Document* node = find(root + position.substr(0, depth));
    if (node == nullptr) return false;
    if (node->find(position) != nullptr) return true;
    if (node->member(position.substr(depth, kDigitsPerLevel)).empty()) return false;
  }
  return false;
}

void CountTrees::plan_adding(const std::string& root, const Positions& positions, Changes& changes) {
  add_under(root, "", positions, changes);
}

std::string_view CountTrees::highest_in(const Document& node) {
  const std::string_view listed = node.entries.empty() ? std::string_view() : node.entries.rbegin()->first;
  return std::max(listed, node.member(kHighest));
}

const Document* CountTrees::find(const std::string& key) {
  const auto found = nodes_.find(key);
  if (found != nodes_.end()) return &found->second;
  lacking_.insert(key);
  return nullptr;
}

std::uint64_t CountTrees::count_under(const std::string& root, const std::string& digits, Bounds bounds,
                                      Positions more) {
  const Document* node = find(root + digits);
  if (node == nullptr) return 0;
  gather_listed(*node, digits, more);
  std::erase_if(more, [&](const Position& position) { return position < bounds.from || position >= bounds.to; });
  if (!has_children(*node) || digits.size() >= kPositionDigits) return more.size();

  // A bound that does not start with this node's digits lies outside the node, and so cuts none of its children.
  const auto rest_of = [&digits](std::string_view bound, std::string_view otherwise) {
    return bound.starts_with(digits) ? bound.substr(digits.size()) : otherwise;
  };
  const std::string_view from = rest_of(bounds.from, "");
  const std::string_view to = rest_of(bounds.to, kPastAllPositions);
  std::map<std::string, Positions> handed = by_child(more, digits.size());
  const auto count_in = [&](std::string_view child, std::uint64_t stored, Positions positions) -> std::uint64_t {
    if (child < from.substr(0, kDigitsPerLevel) || child >= to) return 0;
    const bool is_cut = child < from || to.starts_with(child);
    // New messages are above all that have been counted, so they seldom make it read the child.
    const bool may_be_counted = !positions.empty() && *positions.begin() <= node->member(kHighest);
    if (!is_cut && !may_be_counted) return stored + positions.size();
    const std::string start = digits + std::string(child);
    for (const std::string_view bound : {bounds.from, bounds.to}) read_ahead(root, start, bound);
    return count_under(root, start, bounds, std::move(positions));
  };
  std::uint64_t total = 0;
  for (const auto& [name, field] : node->members) {
    if (!names_child(name)) continue;
    auto own = handed.extract(name);
    total += count_in(name, count_of_child(field), own ? std::move(own.mapped()) : Positions());
  }
  for (auto& [child, positions] : handed) total += count_in(child, 0, std::move(positions));
  return total;
}

// A bound's nodes are read in one batch, as deep as a busy archive's tree goes, so that depth costs no round trips.
void CountTrees::read_ahead(const std::string& root, std::string_view start, std::string_view bound) {
  if (!bound.starts_with(start) || nodes_.contains(root + std::string(start))) return;
  for (std::size_t depth = start.size(); depth <= kReadAheadDigits && depth < bound.size(); depth += kDigitsPerLevel) {
    std::ignore = find(root + std::string(bound.substr(0, depth)));
  }
}

CountTrees::Summary CountTrees::add_under(const std::string& root, const std::string& digits, Positions positions,
                                          Changes& changes) {
  const Document* node = find(root + digits);
  if (node == nullptr) return {};
  gather_listed(*node, digits, positions);
  Document next = *node;
  Summary summary;
  const bool is_leaf = digits.size() >= kPositionDigits || (!has_children(*node) && positions.size() <= kLeafCapacity);
  if (is_leaf) {
    for (const Position& position : positions) next.add(position, kDawn);
    summary.count = positions.size();
  } else {
    next.entries.clear();
    for (auto& [child, handed] : by_child(positions, digits.size())) {
      const Summary below = add_under(root, digits + child, std::move(handed), changes);
      raise_child_count(next, child, below.count);
      next.set_member(kHighest, Value::of(below.highest), std::max(time_of_position(below.highest), kDawn));
    }
    for (const auto& [name, field] : next.members) summary.count += names_child(name) ? count_of_child(field) : 0;
  }
  summary.highest = highest_in(next);
  if (next != *node) {
    (is_leaf || node->entries.empty() ? changes.grown : changes.split).push_back({root + digits, std::move(next)});
  }
  return summary;
}

}  // namespace kindred::chat
