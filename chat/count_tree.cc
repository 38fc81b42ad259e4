#include "chat/count_tree.h"

#include <algorithm>

#include "base/ascii.h"
#include "chat/digits.h"

namespace kindred::chat {
namespace {

constexpr std::size_t kDigitsPerLevel = 2;
constexpr unsigned kFanOut = 100;
constexpr std::size_t kLeafCapacity = 128;
constexpr std::string_view kHighest = "highest";

static_assert(kLeafCapacity >= kFanOut && kPositionDigits % kDigitsPerLevel == 0, "the deepest nodes must be leaves");

// A child's count is a top-level value named by its digits. It is stamped with itself, so that the greater wins.
std::map<std::string, std::uint64_t> child_counts(const Document& node) {
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [name, field] : node.members) {
    if (name.size() != kDigitsPerLevel) continue;
    counts.emplace_hint(counts.end(), name, parse_integer<std::uint64_t>(field.value.text).value_or(0));
  }
  return counts;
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
  std::map<std::string, std::uint64_t> counts = child_counts(*node);
  if (counts.empty() || digits.size() >= kPositionDigits) return more.size();

  std::map<std::string, Positions> handed = by_child(more, digits.size());
  for (const auto& [child, positions] : handed) counts.try_emplace(child);
  std::uint64_t total = 0;
  for (const auto& [child, stored] : counts) {
    const std::string start = digits + child;
    if (start < bounds.from.substr(0, start.size()) || start >= bounds.to) continue;
    Positions& positions = handed[child];
    const bool is_cut = start < bounds.from || bounds.to.starts_with(start);
    // New messages are above all that have been counted, so they seldom make it read the child.
    const bool may_be_counted = !positions.empty() && *positions.begin() <= node->member(kHighest);
    total +=
        is_cut || may_be_counted ? count_under(root, start, bounds, std::move(positions)) : stored + positions.size();
  }
  return total;
}

CountTrees::Summary CountTrees::add_under(const std::string& root, const std::string& digits, Positions positions,
                                          Changes& changes) {
  const Document* node = find(root + digits);
  if (node == nullptr) return {};
  gather_listed(*node, digits, positions);
  Document next = *node;
  Summary summary;
  const bool is_leaf =
      digits.size() >= kPositionDigits || (child_counts(*node).empty() && positions.size() <= kLeafCapacity);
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
    for (const auto& [child, count] : child_counts(next)) summary.count += count;
  }
  summary.highest = highest_in(next);
  if (next != *node) {
    (is_leaf || node->entries.empty() ? changes.grown : changes.split).push_back({root + digits, std::move(next)});
  }
  return summary;
}

}  // namespace kindred::chat
