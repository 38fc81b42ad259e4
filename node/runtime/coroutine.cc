#include "node/runtime/coroutine.h"

namespace kindred {

Async<Ok> sleep_for(Loop& loop, Duration delay) {
  return Async<Ok>([&loop, delay](Callback<Ok> done) { loop.after(delay, [done = std::move(done)] { done(Ok{}); }); });
}

Async<Ok> yield(Loop& loop) {
  return Async<Ok>([&loop](Callback<Ok> done) { loop.post([done = std::move(done)] { done(Ok{}); }); });
}

Async<Ok> for_each_index(std::size_t count, std::size_t width, std::function<Async<Ok>(std::size_t)> job) {
  return Async<Ok>([count, width, job = std::move(job)](Callback<Ok> done) {
    const auto start = [job](std::size_t index, Callback<Ok> ended) { job(index).then(std::move(ended)); };
    for_each_index(count, width, start, std::move(done));
  });
}

Async<Ok> in_slices(Loop& loop, std::size_t count, std::function<Status(std::size_t)> job) {
  constexpr std::size_t kSlice = 64;
  for (std::size_t index = 0; index < count; ++index) {
    if (index > 0 && index % kSlice == 0) co_await yield(loop);
    if (const Status status = job(index); !status) co_return status;
  }
  co_return Ok{};
}

}  // namespace kindred
