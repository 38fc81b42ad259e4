#include "node/coordinator/hedge.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace kindred {
namespace {

constexpr Duration kBetweenTurns = std::chrono::milliseconds(10);
constexpr Duration kBetweenLooks = std::chrono::milliseconds(3);  // A read that is seen by two checks is slow.
constexpr Duration kShunned = std::chrono::milliseconds(250);

}  // namespace

bool Hedge::is_turn_to_ask_everyone() {
  const Instant now = loop_.now();
  if (now < next_turn_) return false;
  next_turn_ = now + kBetweenTurns;
  std::erase_if(slow_, [now](const auto& entry) { return now - entry.second > kShunned; });
  return true;
}

void Hedge::watch(std::weak_ptr<Read> read) {
  young_.push_back(std::move(read));
  if (!std::exchange(watching_, true)) loop_.after(kBetweenLooks, [this] { look(); });
}

void Hedge::look() {
  for (const std::weak_ptr<Read>& weak : std::exchange(old_, std::exchange(young_, {}))) {
    if (const std::shared_ptr<Read> read = weak.lock()) read->ask_everyone();
  }
  watching_ = !old_.empty() || !young_.empty();
  if (watching_) loop_.after(kBetweenLooks, [this] { look(); });
}

std::vector<NodeId> Hedge::best_owners(NodeId self, const std::vector<RouteEntry>& entries, std::size_t count) const {
  const auto rank = [&](NodeId node) {
    const auto slow = slow_.find(node);
    const bool shunned = slow != slow_.end() && loop_.now() - slow->second < kShunned;
    const std::uint64_t distance = static_cast<std::uint64_t>(node) - static_cast<std::uint64_t>(self);
    return std::tuple(node != self, shunned ? slow->second : Instant::min(), distance);
  };
  std::vector<NodeId> owners;
  owners.reserve(entries.size());
  for (const RouteEntry& entry : entries) {
    if (entry.is_owner()) owners.push_back(*entry.node);
  }
  std::ranges::sort(owners, {}, rank);
  owners.resize(std::min(count, owners.size()));
  return owners;
}

}  // namespace kindred
