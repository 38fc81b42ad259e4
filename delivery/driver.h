#pragma once

#include <set>

#include "delivery/backlog.h"
#include "delivery/courier.h"
#include "delivery/messages.h"

namespace kindred::delivery {

// Drives all queues of one destination, so that its limits hold exactly and need no talk between nodes. It keeps
// nothing that the store could not give the next driver. Work that is under way keeps it alive.
//
// driver.cc makes attempts, driver_admission.cc takes new jobs, and driver_survey.cc finds those of earlier drivers.
class Driver : public std::enable_shared_from_this<Driver> {
 public:
  Driver(Ledger ledger, Courier& courier, BatchCache& cache);

  // Comes first, and again after each change.
  void configure(Destination destination, Mode mode);

  // Begins no more attempts. What becomes of those under way is still written, unless the destination is going.
  void retire(bool removed);

  void take(TakeJobs request, const Callback<std::vector<Verdict>>& done);
  [[nodiscard]] Verdict check_room(const std::string& source);

  // Looks through the store soon, and then ever more rarely: a copy that a stand-in took may be slow to show.
  void survey_soon();

  [[nodiscard]] Figures figures(std::size_t longest_queues);

 private:
  struct Admission;

  [[nodiscard]] const Policy& policy() const { return destination_.policy; }

  void enqueue(BatchId id, const BatchPtr& batch, VectorClock clock, const History* history);
  void dispatch();
  void dispatch_at(Instant time);
  void attempt(Queues::Turn turn, const Result<BatchPtr>& batch);
  void conclude(Queues::Turn turn, const Result<Answer>& answer);
  void retry_later(Queues::Turn turn, Event event, std::optional<Duration> asked_for);
  void watch_ages();
  void archive_overdue();

  [[nodiscard]] std::optional<Error> lack_of_room(const std::string& source, std::uint64_t of_source_to_come) const;
  void admit(const std::shared_ptr<Admission>& admission, const Callback<Ok>& done);
  void note_whereabouts(const std::shared_ptr<Admission>& admission, const Callback<Ok>& done);

  void survey_after(Duration delay);
  void survey();
  void adopt(BatchId id, const Callback<Ok>& done);

  Ledger ledger_;
  Loop& loop_;
  Courier& courier_;
  Destination destination_;
  std::unique_ptr<Channel> channel_;
  bool paused_ = false;
  bool retired_ = false;

  std::shared_ptr<Backlog> backlog_;
  Queues queues_;
  Pace pace_;
  Ramp ramp_;
  bool dispatching_ = false;
  Instant alarm_ = Instant::max();
  bool watching_ages_ = false;
  WallTime oldest_ = WallTime::max();  // No unfinished job is older.

  std::set<JobId> claimed_;     // Ids whose whereabouts are being read or written.
  std::uint64_t incoming_ = 0;  // Jobs that are being stored.

  std::uint64_t survey_turn_ = 0;  // Only the timer that was set last counts.
  Duration survey_pause_{};
  bool survey_wanted_ = false;
  bool surveying_ = false;
  bool surveyed_ = false;
  std::string survey_problem_;

  Counters counters_;
  std::string last_failure_;
};

}  // namespace kindred::delivery
