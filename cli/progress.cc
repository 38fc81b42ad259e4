#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace kindred {
namespace {

// Narrow, so that its line fits in 80 columns.
std::string bar_for(std::uint64_t count, std::uint64_t total) {
  constexpr std::uint64_t kWidth = 15;
  return fmt::format("[{:<{}}] ", std::string(std::min(count, total) * kWidth / total, '#'), kWidth);
}

}  // namespace

Progress::Progress(std::string verb, std::uint64_t total, std::string things)
    : verb_(std::move(verb)), things_(std::move(things)), total_(total), on_terminal_(::isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (line_open_) std::fputs("\r\x1b[K", stderr);
}

void Progress::count(std::uint64_t more) {
  count_ += more;
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < std::chrono::seconds(on_terminal_ ? 1 : 5)) return;
  shown_ = now;
  const std::string share = total_ == 0 ? "" : fmt::format(" of {} ({}%)", total_, 100 * count_ / total_);
  const std::string line = fmt::format(
      "{}{} {} {}{}, {:.0f} a second", on_terminal_ && total_ > 0 ? bar_for(count_, total_) : "", verb_, count_,
      things_, share, static_cast<double>(count_) / std::chrono::duration<double>(now - began_).count());
  // The cursor waits at the start of the line, so that any other message takes its place.
  std::fputs((line + (on_terminal_ ? "\x1b[K\r" : "\n")).c_str(), stderr);
  line_open_ = on_terminal_;
}

}  // namespace kindred
