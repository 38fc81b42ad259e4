#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace example {

// Remembers what the store has promised, as facts such as "p1 blocks s7". Thread-safe.
class Checker {
 public:
  // Before a call that may make the fact true or false. If the call fails, either is right.
  void doubt(const std::string& fact);

  // After a call that succeeded.
  void promise(const std::string& fact, bool holds);

  // The same two steps for a fact that another thread may end meanwhile, in which case that thread's word stands.
  void begin_shared(const std::string& fact);
  void promise_shared(const std::string& fact);

  // How many of those were promised. Each is an offline message.
  [[nodiscard]] std::size_t shared_promises() const;

  // What is lost, what has come back, and what nobody wrote.
  [[nodiscard]] std::vector<std::string> violations(const std::set<std::string>& found) const;

 private:
  enum class Expected { being_made, either, present, absent };

  mutable std::mutex mutex_;
  std::map<std::string, Expected> facts_;
  std::size_t shared_promises_ = 0;
};

}  // namespace example
