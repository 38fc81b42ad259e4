#pragma once

#include <map>
#include <string>

#include "base/time.h"

namespace kindred {

// Keeps warnings that others can cause from flooding the log.
class LogLimiter {
 public:
  // True at most once a minute for each subject, and for a bounded number of subjects.
  bool is_due(const std::string& subject, Instant now) {
    constexpr std::size_t kMostSubjects = 32;
    std::erase_if(said_, [now](const auto& entry) { return now - entry.second >= std::chrono::minutes(1); });
    return said_.size() < kMostSubjects && said_.emplace(subject, now).second;
  }

 private:
  std::map<std::string, Instant> said_;
};

}  // namespace kindred
