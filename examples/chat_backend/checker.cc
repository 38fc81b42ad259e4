#include "examples/chat_backend/checker.h"

namespace example {

void Checker::doubt(const std::string& fact) {
  const std::lock_guard lock(mutex_);
  // Nothing here makes a fact true twice, so one that has ended must stay ended.
  const auto known = facts_.emplace(fact, Expected::either).first;
  if (known->second != Expected::absent) known->second = Expected::either;
}

void Checker::promise(const std::string& fact, bool holds) {
  const std::lock_guard lock(mutex_);
  facts_[fact] = holds ? Expected::present : Expected::absent;
}

void Checker::begin_shared(const std::string& fact) {
  const std::lock_guard lock(mutex_);
  facts_[fact] = Expected::being_made;
}

void Checker::promise_shared(const std::string& fact) {
  const std::lock_guard lock(mutex_);
  if (facts_[fact] == Expected::being_made) facts_[fact] = Expected::present;
  ++shared_promises_;
}

std::size_t Checker::shared_promises() const {
  const std::lock_guard lock(mutex_);
  return shared_promises_;
}

std::vector<std::string> Checker::violations(const std::set<std::string>& found) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> all;
  for (const auto& [fact, expected] : facts_) {
    if (expected == Expected::present && !found.contains(fact)) all.push_back("lost: " + fact);
    if (expected == Expected::absent && found.contains(fact)) all.push_back("revived: " + fact);
  }
  for (const std::string& fact : found) {
    if (!facts_.contains(fact)) all.push_back("never written: " + fact);
  }
  return all;
}

}  // namespace example
