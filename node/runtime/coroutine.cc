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

}  // namespace kindred
