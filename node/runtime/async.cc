#include "node/runtime/async.h"

#include <optional>
#include <utility>

namespace kindred {
namespace {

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

void for_each_index(std::size_t count, std::size_t width, std::function<void(std::size_t, Callback<Ok>)> job,
                    Callback<Ok> done) {
  start_jobs(std::make_shared<Spread>(Spread{count, width, std::move(job), std::move(done)}));
}

}  // namespace kindred
