#include "node/runtime/periodic_job.h"

#include <algorithm>
#include <utility>

namespace kindred {
namespace {

constexpr Duration kFirstBackOff = std::chrono::milliseconds(100);
constexpr Duration kLongestBackOff = std::chrono::seconds(5);

}  // namespace

Duration jittered(Loop& loop, Duration duration) {
  const auto spread = static_cast<std::uint64_t>(duration.count() / 4 + 1);
  return duration - Duration(loop.random() % spread);
}

Duration longer_back_off(Duration back_off) { return std::clamp(back_off * 2, kFirstBackOff, kLongestBackOff); }

PeriodicJob::PeriodicJob(Loop& loop, Log& log, std::string name, Duration pause, std::function<void(Callback<Ok>)> run)
    : loop_(loop), log_(log), name_(std::move(name)), pause_(pause), run_(std::move(run)) {
  schedule(jittered(loop_, pause_));
}

void PeriodicJob::wake() {
  if (!std::exchange(wanted_, true) && !running_) schedule(Duration::zero());
}

void PeriodicJob::run_then(Callback<Ok> done) {
  waiting_for_next_.push_back(std::move(done));
  wake();
}

void PeriodicJob::schedule(Duration delay) {
  loop_.after(delay, [this, turn = ++turn_] {
    if (turn == turn_) start();
  });
}

void PeriodicJob::start() {
  running_ = true;
  wanted_ = false;
  waiting_for_this_ = std::exchange(waiting_for_next_, {});
  run_([this](const Status& status) { finish(status); });
}

void PeriodicJob::finish(const Status& status) {
  running_ = false;
  back_off_ = status ? Duration::zero() : longer_back_off(back_off_);
  if (!status) log_.debug("{} will be tried again: {}", name_, status.error().message);
  schedule(wanted_ ? Duration::zero() : jittered(loop_, status ? pause_ : back_off_));
  for (const Callback<Ok>& done : std::exchange(waiting_for_this_, {})) done(status);
}

}  // namespace kindred
