#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "node/runtime/coroutine.h"
#include "node/runtime/log.h"
#include "node/runtime/loop.h"

namespace kindred {

// A background job that runs again and again, never twice at once. It must live as long as the node.
class PeriodicJob {
 public:
  // The first run, and each later one, starts about `pause` after the last ended. A failed run is tried again
  // sooner, with a back-off.
  PeriodicJob(Loop& loop, Log& log, std::string name, Duration pause, std::function<void(Callback<Ok>)> run);
  PeriodicJob(Loop& loop, Log& log, std::string name, Duration pause, std::function<Async<Ok>()> run)
      : PeriodicJob(loop, log, std::move(name), pause,
                    [run = std::move(run)](Callback<Ok> done) { run().then(std::move(done)); }) {}
  PeriodicJob(const PeriodicJob&) = delete;

  // Has a run start soon: now, or when the one under way ends.
  void wake();

  // As wake(), and tells how that run ended.
  void run_then(Callback<Ok> done);

 private:
  void schedule(Duration delay);
  void start();
  void finish(const Status& status);

  Loop& loop_;
  Log& log_;
  std::string name_;
  Duration pause_;
  std::function<void(Callback<Ok>)> run_;

  Duration back_off_{};
  std::uint64_t turn_ = 0;  // Only the timer that was set last counts.
  bool running_ = false;
  bool wanted_ = false;
  std::vector<Callback<Ok>> waiting_for_next_;
  std::vector<Callback<Ok>> waiting_for_this_;
};

// Between three quarters of `duration` and all of it, so that nodes do not act in step.
[[nodiscard]] Duration jittered(Loop& loop, Duration duration);

// The wait after one more failure in a row: from a tenth of a second, doubling, to five seconds.
[[nodiscard]] Duration longer_back_off(Duration back_off);

}  // namespace kindred
