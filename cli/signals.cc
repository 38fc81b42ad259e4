#include "cli/signals.h"

#include "base/units.h"

namespace kindred {

Signals::Signals(std::initializer_list<int> numbers) {
  sigemptyset(&held_);
  for (const int number : numbers) sigaddset(&held_, number);
  pthread_sigmask(SIG_BLOCK, &held_, nullptr);
}

std::optional<int> Signals::wait(Duration timeout) const {
  const timespec limit = to_timespec(timeout);
  const int number = sigtimedwait(&held_, nullptr, &limit);
  return number > 0 ? std::optional(number) : std::nullopt;
}

void Signals::release() const { pthread_sigmask(SIG_UNBLOCK, &held_, nullptr); }

}  // namespace kindred
