#include "node/runtime/async.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace kindred {
namespace {

struct Repetition {
  Loop& loop;
  std::function<void(Callback<Next>)> step;
  Callback<Ok> done;
};

void take_step(const std::shared_ptr<Repetition>& work) {
  work->step([work](Result<Next> next) {
    if (!next) return work->done(next.error());
    if (*next == Next::stop) return work->done(Ok{});
    work->loop.post([work] { take_step(work); });
  });
}

struct Spread {
  std::size_t count;
  std::size_t width;
  std::function<void(std::size_t, Callback<Ok>)> job;
  Callback<Ok> done;
  std::size_t started = 0;
  std::size_t running = 0;
  bool starting = false;  // Jobs that end at once must not start the next by recursion.
  std::optional<Error> failure;
};

void start_jobs(const std::shared_ptr<Spread>& work) {
  if (std::exchange(work->starting, true)) return;
  while (!work->failure && work->started < work->count && work->running < work->width) {
    ++work->running;
    work->job(work->started++, [work](Status status) {
      --work->running;
      if (!status && !work->failure) work->failure = status.error();
      start_jobs(work);
    });
  }
  work->starting = false;
  if (work->running == 0) work->done(work->failure ? Status(*work->failure) : Status(Ok{}));
}

}  // namespace

void repeat(Loop& loop, std::function<void(Callback<Next>)> step, Callback<Ok> done) {
  take_step(std::make_shared<Repetition>(Repetition{loop, std::move(step), std::move(done)}));
}

void for_each_index(std::size_t count, std::size_t width, std::function<void(std::size_t, Callback<Ok>)> job,
                    Callback<Ok> done) {
  start_jobs(std::make_shared<Spread>(Spread{count, width, std::move(job), std::move(done)}));
}

void in_slices(Loop& loop, std::size_t count, std::function<Status(std::size_t)> job, Callback<Ok> done) {
  constexpr std::size_t kSlice = 64;
  auto step = [count, job = std::move(job), index = std::size_t{0}](const Callback<Next>& next) mutable {
    for (const std::size_t end = std::min(count, index + kSlice); index < end; ++index) {
      if (const Status status = job(index); !status) return next(status.error());
    }
    next(index < count ? Next::again : Next::stop);
  };
  repeat(loop, std::move(step), std::move(done));
}

}  // namespace kindred
