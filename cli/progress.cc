#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

namespace kindred {

Progress::Progress(std::string verb, std::uint64_t total)
    : verb_(std::move(verb)), total_(total), on_terminal_(::isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (line_open_) std::fputs("\r\x1b[K", stderr);
}

void Progress::count_key() {
  ++count_;
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < std::chrono::seconds(on_terminal_ ? 1 : 5)) return;
  shown_ = now;
  const std::string share = total_ == 0 ? "" : fmt::format(" of {} ({}%)", total_, 100 * count_ / total_);
  const std::string line =
      fmt::format("{} {} keys{}, {:.0f} a second", verb_, count_, share,
                  static_cast<double>(count_) / std::chrono::duration<double>(now - began_).count());
  // The cursor waits at the start of the line, so that any other message takes its place.
  std::fputs((line + (on_terminal_ ? "\x1b[K\r" : "\n")).c_str(), stderr);
  line_open_ = on_terminal_;
}

}  // namespace kindred
