#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace kindred {

// Tells stderr how far long work has got: on a terminal every second in one line, with a bar if the total is
// known, and otherwise every five seconds. Short work shows nothing.
class Progress {
 public:
  // `verb` as in "Saved". `total` is zero if it is not known.
  explicit Progress(std::string verb, std::uint64_t total = 0, std::string things = "keys");
  Progress(const Progress&) = delete;
  ~Progress();

  void count(std::uint64_t more);
  void count_key() { count(1); }

 private:
  std::string verb_;
  std::string things_;
  std::uint64_t total_;
  std::uint64_t count_ = 0;
  bool on_terminal_;
  bool line_open_ = false;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point shown_ = began_;
};

}  // namespace kindred
