#include "node/service/fan_out.h"

#include <memory>

namespace kindred {
namespace {

// Enough to fill a group commit, and few enough to leave the shard to its other clients.
constexpr std::size_t kAtOnce = 32;

struct FanOut {
  std::size_t count;
  std::function<void(std::size_t, Callback<Ok>)> work;
  Callback<Ok> done;
  std::size_t started = 0;
  std::size_t running = 0;
  bool starting = false;  // Work that ends at once must not recurse.
  Status outcome = Ok{};
};

void start_more(const std::shared_ptr<FanOut>& fan) {
  if (std::exchange(fan->starting, true)) return;
  while (fan->outcome && fan->started < fan->count && fan->running < kAtOnce) {
    ++fan->running;
    fan->work(fan->started++, [fan](Status ended) {
      --fan->running;
      if (fan->outcome) fan->outcome = std::move(ended);
      start_more(fan);
    });
  }
  fan->starting = false;
  if (fan->running == 0) fan->done(fan->outcome);
}

}  // namespace

void fan_out(std::size_t count, std::function<void(std::size_t, Callback<Ok>)> work, Callback<Ok> done) {
  start_more(std::make_shared<FanOut>(FanOut{count, std::move(work), std::move(done)}));
}

}  // namespace kindred
