#include "node/api/delivery/report.h"

#include <fmt/core.h>

#include <utility>

#include "node/delivery/admin.h"
#include "node/delivery/archive.h"
#include "node/node.h"
#include "node/runtime/async.h"
#include "node/shard.h"

namespace kindred::delivery {
namespace {

using Statuses = std::vector<DestinationStatus>;

constexpr std::uint64_t kNearlyFullPercent = 80;
constexpr std::size_t kArchivesAtOnce = 4;
constexpr Duration kWaitForArchives = std::chrono::seconds(1);

void advise_on_room(const DestinationStatus& status, std::vector<std::string>& notes) {
  const auto advise = [&](std::uint64_t used, std::uint64_t limit, const char* unit, const char* flag) {
    if (limit == 0 || 100 * used < kNearlyFullPercent * limit) return;
    notes.push_back(
        fmt::format("Destination {} holds {} of the {} {} that it may, and {}. Let it send faster, or add it again "
                    "with a larger {}.",
                    status.name, used, limit, unit, used < limit ? "will then refuse jobs" : "refuses jobs", flag));
  };
  advise(status.figures->backlog, status.policy.backlog, "jobs", "--backlog");
  advise(status.figures->backlog_bytes, status.policy.backlog_bytes, "bytes", "--backlog-bytes");
}

void advise_on_destination(const DestinationStatus& status, std::vector<std::string>& notes) {
  if (!status.figures) {
    return notes.push_back(fmt::format("Destination {} may not be delivering: {}.", status.name, status.problem));
  }
  const Figures& figures = *status.figures;
  const std::string jobs = fmt::format("{} {}", figures.backlog, figures.backlog == 1 ? "job" : "jobs");
  if (status.mode == Mode::paused && figures.backlog > 0) {
    notes.push_back(fmt::format("Destination {0} is paused with {1} waiting. Run `kindred delivery resume {0}`.",
                                status.name, jobs));
  } else if (figures.failing) {
    notes.push_back(fmt::format(
        "Destination {} is failing ({}), with {} waiting. Check {}; jobs are retried until they are archived.",
        status.name, figures.last_failure, jobs, status.origin));
  }
  advise_on_room(status, notes);
}

struct Advice {
  Statuses destinations;
  std::vector<bool> has_archive;
  Callback<http::StatusPart> done;  // Null once it has been called.

  void give() {
    if (!done) return;
    http::StatusPart part;
    for (std::size_t index = 0; index < destinations.size(); ++index) {
      advise_on_destination(destinations[index], part.notes);
      if (!has_archive[index]) continue;
      part.notes.push_back(
          fmt::format("Destination {0} has archived jobs, which it never took. `kindred delivery archived {0}` lists "
                      "them, and `kindred delivery replay {0}` sends them again.",
                      destinations[index].name));
    }
    std::exchange(done, nullptr)(std::move(part));
  }
};

// Status must answer while the store cannot, so an archive that is slow or unreadable goes unmentioned.
void advise_on_destinations(Shard& shard, const Statuses& all, const Callback<http::StatusPart>& done) {
  if (all.empty()) return done(http::StatusPart{});
  const auto advice = std::make_shared<Advice>(Advice{all, std::vector<bool>(all.size()), done});
  const auto look = [&shard, advice](std::size_t index, const Callback<Ok>& next) {
    if (!advice->done) return next(Ok{});
    const Ledger ledger(shard.context(), shard.coordinator(), shard.scanner(), advice->destinations[index].name);
    has_archived_jobs(ledger, [advice, index, next](const Result<bool>& found) {
      advice->has_archive[index] = found && *found;
      next(Ok{});
    });
  };
  shard.context().loop.after(kWaitForArchives, [advice] { advice->give(); });
  for_each_index(all.size(), kArchivesAtOnce, look, [advice](const Status&) { advice->give(); });
}

void report_backlog(Metrics& out, const DestinationStatus& status) {
  const Metrics::Labels labels{{"destination", status.name}};
  const Figures& figures = *status.figures;
  out.gauge("kindred_delivery_paused", "Whether the destination is paused", status.mode == Mode::paused, labels);
  out.gauge("kindred_delivery_failing", "Whether it has jobs and most of its latest attempts failed", figures.failing,
            labels);
  out.gauge("kindred_delivery_backlog", "Unfinished jobs", figures.backlog, labels);
  out.gauge("kindred_delivery_backlog_limit", "The value of --backlog", status.policy.backlog, labels);
  out.gauge("kindred_delivery_backlog_bytes", "Size of the batches that have an unfinished job", figures.backlog_bytes,
            labels);
  out.gauge("kindred_delivery_backlog_limit_bytes", "The value of --backlog-bytes; 0 for no limit",
            status.policy.backlog_bytes, labels);
  out.gauge("kindred_delivery_executing", "Attempts under way", figures.executing, labels);
  out.gauge("kindred_delivery_oldest_seconds", "Age of the oldest unfinished job",
            std::chrono::duration<double>(figures.oldest.value_or(Duration::zero())).count(), labels);
}

void report_outcomes(Metrics& out, const std::string& destination, const Counters& counters) {
  const Metrics::Labels labels{{"destination", destination}};
  out.counter("kindred_delivery_accepted_total", "Jobs that were stored", counters.accepted, labels);
  out.counter("kindred_delivery_refused_total", "Jobs refused for a full backlog", counters.refused, labels);
  for (const auto& [outcome, count] : {std::pair("succeeded", counters.succeeded),
                                       {"discarded", counters.discarded},
                                       {"archived", counters.archived}}) {
    out.counter("kindred_delivery_jobs_total", "Jobs that ended", count,
                {{"destination", destination}, {"outcome", outcome}});
  }
  out.counter("kindred_delivery_attempts_total", "Attempts that were begun", counters.attempts, labels);
  out.counter("kindred_delivery_failed_attempts_total", "Attempts after which the job awaited a retry", counters.failed,
              labels);
  out.counter("kindred_delivery_possible_duplicates_total", "Attempts whose outcome is unknown",
              counters.possible_duplicates, labels);
}

Metrics metrics_of_destinations(const Statuses& driven_here) {
  Metrics out;
  for (const DestinationStatus& status : driven_here) {
    if (!status.figures) continue;
    report_backlog(out, status);
    report_outcomes(out, status.name, status.figures->counters);
  }
  return out;
}

}  // namespace

http::Reporter reporter(Node& node) {
  Shard& shard = node.shard(0);
  const auto status = [&shard](const Callback<http::StatusPart>& done) {
    const auto advise = [&shard, done](const Statuses& all) { advise_on_destinations(shard, all, done); };
    list_destinations(shard.context(), Driven::anywhere, on_success<Statuses>(done, advise));
  };
  const auto metrics = [&shard](const Callback<Metrics>& done) {
    const auto report = [done](const Statuses& all) { done(metrics_of_destinations(all)); };
    list_destinations(shard.context(), Driven::by_this_node, on_success<Statuses>(done, report));
  };
  return {status, metrics};
}

}  // namespace kindred::delivery
