// How a driver takes new jobs.
#include "base/text.h"
#include "delivery/driver.h"
#include "node/runtime/async.h"

namespace kindred::delivery {

struct Driver::Admission {
  // An offer that needs whereabouts, and whose id this admission has claimed.
  struct Away {
    std::size_t offer = 0;
    Stored<Whereabouts> stored;
  };

  TakeJobs request;
  std::vector<Verdict> verdicts;
  std::vector<Away> away;

  [[nodiscard]] bool takes(std::size_t offer) const { return !verdicts[offer].repeated && !verdicts[offer].refusal; }
};

std::optional<Error> Driver::lack_of_room(const std::string& source, std::uint64_t of_source_to_come) const {
  const auto full = [this](const std::string& limit) {
    return Error{ErrorCode::overload,
                 fmt::format("the backlog of destination {} is full: {}; try again later, or see `kindred delivery "
                             "status {}`",
                             destination_.name, limit, destination_.name)};
  };
  if (queues_.jobs() + incoming_ >= policy().backlog) return full(fmt::format("it has {} jobs", policy().backlog));
  if (policy().backlog_bytes > 0 && backlog_->bytes() >= policy().backlog_bytes) {
    return full(fmt::format("it has {} bytes", policy().backlog_bytes));
  }
  if (policy().source_backlog > 0 && queues_.jobs_of(source) + of_source_to_come >= policy().source_backlog) {
    return full(fmt::format("source {} has {} jobs", quote(source), policy().source_backlog));
  }
  return std::nullopt;
}

Verdict Driver::check_room(const std::string& source) {
  Verdict verdict{.refusal = lack_of_room(source, 0)};
  if (verdict.refusal) ++counters_.refused;
  return verdict;
}

void Driver::take(TakeJobs request, const Callback<std::vector<Verdict>>& done) {
  const auto admission = std::make_shared<Admission>(Admission{std::move(request)});
  const std::vector<Offer>& offers = admission->request.offers;
  admission->verdicts.resize(offers.size());
  for (std::size_t index = 0; index < offers.size(); ++index) {
    if (!offers[index].away) continue;
    if (claimed_.insert(offers[index].job.id).second) {
      admission->away.push_back({index, {offers[index].job.id}});
    } else {
      admission->verdicts[index].refusal = Error{ErrorCode::conflict, "a job with the same key is still being stored"};
    }
  }
  const Callback<Ok> ended = [self = shared_from_this(), admission, done](const Status& status) {
    for (const Admission::Away& away : admission->away) self->claimed_.erase(away.stored.id);
    if (status) return done(std::move(admission->verdicts));
    // To a client, overload means that nothing was stored.
    const ErrorCode code = status.error().code;
    done(Error{code == ErrorCode::overload ? ErrorCode::unavailable : code, status.error().message});
  };
  const auto look_up = [this, admission](std::size_t index, const Callback<Ok>& next) {
    const auto found = [admission, index, next](Stored<Whereabouts> stored) {
      Admission::Away& away = admission->away[index];
      admission->verdicts[away.offer].repeated = stored.record && !admission->request.offers[away.offer].replayed;
      away.stored = std::move(stored);
      next(Ok{});
    };
    ledger_.read<Whereabouts>(admission->away[index].stored.id, on_success<Stored<Whereabouts>>(next, found));
  };
  for_each_index(admission->away.size(), kMostJobsInBatch, look_up,
                 on_success<Ok>(ended, [this, admission, ended](Ok) { admit(admission, ended); }));
}

void Driver::admit(const std::shared_ptr<Admission>& admission, const Callback<Ok>& done) {
  const auto batch = std::make_shared<Batch>(Batch{.taken = ledger_.shard().latest_time()});
  std::map<std::string, std::uint64_t> to_come;
  batch->jobs.reserve(admission->verdicts.size());
  for (std::size_t index = 0; index < admission->verdicts.size(); ++index) {
    Offer& offer = admission->request.offers[index];
    if (!admission->takes(index)) continue;
    const std::uint64_t of_source = policy().source_backlog > 0 ? to_come[offer.job.source]++ : 0;
    if (!offer.promised) admission->verdicts[index].refusal = lack_of_room(offer.job.source, of_source);
    if (admission->takes(index)) {
      ++incoming_;
      batch->jobs.push_back(std::move(offer.job));
    } else {
      ++counters_.refused;
    }
  }
  if (batch->jobs.empty()) return done(Ok{});
  ledger_.write(admission->request.batch, *batch, {}, {}, [this, admission, batch, done](const Status& written) {
    incoming_ -= batch->jobs.size();
    if (!written) {
      survey_soon();  // Some node may have it all the same, and nothing else would delete it.
      return done(written);
    }
    // The next driver may have looked through the store before this batch was there.
    if (retired_) return done(Error{ErrorCode::unavailable, "another node has taken over the destination"});
    counters_.accepted += batch->jobs.size();
    enqueue(admission->request.batch, batch, {}, nullptr);
    note_whereabouts(admission, done);
  });
}

void Driver::note_whereabouts(const std::shared_ptr<Admission>& admission, const Callback<Ok>& done) {
  const auto note = [this, admission](std::size_t index, Callback<Ok> next) {
    const Admission::Away& away = admission->away[index];
    if (!admission->takes(away.offer)) return next(Ok{});
    Whereabouts whereabouts = away.stored.record.value_or(Whereabouts{});
    whereabouts.batches.push_back(admission->request.batch);
    ledger_.write(away.stored.id, whereabouts, away.stored.clock, policy().archive_after + policy().keep_history,
                  std::move(next));
  };
  for_each_index(admission->away.size(), kMostJobsInBatch, note, done);
}

}  // namespace kindred::delivery
