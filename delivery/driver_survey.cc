// How a driver finds the jobs that others took. Finished batches have been deleted, so only unfinished ones are listed.
#include <utility>

#include "delivery/driver.h"
#include "node/runtime/async.h"
#include "node/runtime/periodic_job.h"

namespace kindred::delivery {
namespace {

// Lets a former driver that is still alive write down its last answers.
constexpr Duration kHandOver = std::chrono::milliseconds(200);

constexpr Duration kFirstSurveyPause = std::chrono::seconds(2);
constexpr int kRepairsBetweenSurveys = 10;

}  // namespace

void Driver::survey_soon() {
  survey_pause_ = kFirstSurveyPause;
  if (!std::exchange(survey_wanted_, true) && !surveying_) survey_after(kHandOver);
}

void Driver::survey_after(Duration delay) {
  loop_.after(delay, [weak = weak_from_this(), turn = ++survey_turn_] {
    const std::shared_ptr<Driver> self = weak.lock();
    if (self && !self->retired_ && turn == self->survey_turn_) self->survey();
  });
}

void Driver::survey() {
  surveying_ = true;
  survey_wanted_ = false;
  // One batch that cannot be read must not hide those behind it.
  const auto outcome = std::make_shared<Status>(Ok{});
  const auto visit = [this, outcome](BatchId id, const Callback<Ok>& next) {
    if (retired_) return next(Error{ErrorCode::conflict, "another node has taken over"});
    if (backlog_->holds(id)) return next(Ok{});
    adopt(id, [outcome, next](const Status& adopted) {
      if (!adopted) *outcome = adopted;
      next(Ok{});
    });
  };
  ledger_.for_each<Batch>(visit, [this, self = shared_from_this(), outcome](const Status& listed) {
    const Status& status = listed ? *outcome : listed;
    surveying_ = false;
    surveyed_ = surveyed_ || status.ok();
    survey_problem_ = status ? "" : status.error().message;
    if (!status) {
      ledger_.shard().log.debug("the jobs for {} will be looked for again: {}", destination_.name,
                                status.error().message);
      survey_pause_ = kFirstSurveyPause;
    }
    survey_after(survey_wanted_ ? kHandOver : jittered(loop_, survey_pause_));
    survey_pause_ = std::min(4 * survey_pause_, kRepairsBetweenSurveys * ledger_.shard().options.repair_interval);
  });
}

// The history is read last, so that it is as fresh as can be.
void Driver::adopt(BatchId id, const Callback<Ok>& done) {
  ledger_.read<Batch>(
      id, on_success<Stored<Batch>>(done, [this, id, done](Stored<Batch> stored) {
        if (!stored.record) return done(Ok{});
        const auto take_up = [this, id, done, clock = std::move(stored.clock),
                              batch = std::make_shared<const Batch>(*std::move(stored.record))](Stored<History> known) {
          enqueue(id, batch, clock, known.record ? &*known.record : &known.record.emplace());
          done(Ok{});
        };
        ledger_.read<History>(id, on_success<Stored<History>>(done, take_up));
      }));
}

}  // namespace kindred::delivery
