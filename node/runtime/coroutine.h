#pragma once

#include "base/coroutine.h"
#include "node/runtime/async.h"

// What coroutines on a loop can wait for. base/coroutine.h has the rules for writing one.
namespace kindred {

// Runs `work` off the loop, by the rules of Loop::offload().
template <typename T>
Async<T> offloaded(Loop& loop, Lane lane, std::function<Result<T>()> work) {
  return Async<T>([&loop, lane, work = std::move(work)](Callback<T> done) mutable {
    const auto result = std::make_shared<Result<T>>(Error{});
    loop.offload(
        lane, [result, work = std::move(work)] { *result = work(); },
        [result, done = std::move(done)] { done(std::move(*result)); });
  });
}

Async<Ok> sleep_for(Loop& loop, Duration delay);

// Lets the other work that is ready have its turn.
Async<Ok> yield(Loop& loop);

// As its namesake in async.h. Jobs may refer to the awaiting coroutine's variables, since all have ended by then.
Async<Ok> for_each_index(std::size_t count, std::size_t width, std::function<Async<Ok>(std::size_t)> job);

}  // namespace kindred
