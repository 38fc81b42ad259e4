#include "delivery/archive.h"

#include <algorithm>

#include "delivery/destination.h"
#include "delivery/submit.h"
#include "node/peer/rpc.h"
#include "node/runtime/async.h"
#include "node/view/view.h"

namespace kindred::delivery {
namespace {

using Archived = Stored<ArchivedJob>;

constexpr std::size_t kJobsAtOnce = 64;

// A node that is cut off from most members may have missed jobs, and would report that there are none.
Status check_not_cut_off(const Ledger& ledger) {
  const Result<Target> driver = driver_of(*ledger.shard().view, ledger.destination());
  return driver ? Status(Ok{}) : driver.error();
}

// The batch is read first, because it is deleted only after its history has been written.
void add_from_batch(const Ledger& ledger, BatchId batch, JobId id, const std::shared_ptr<Trail>& trail,
                    const Callback<Ok>& done) {
  const auto add_history = [id, trail, done](Stored<History> stored) {
    if (stored.record && stored.record->trails.contains(id)) trail->merge(std::move(stored.record->trails.at(id)));
    done(Ok{});
  };
  const auto add_arrival = [ledger, batch, id, trail, add_history, done](Stored<Batch> stored) {
    const Batch& found = stored.record ? *stored.record : stored.record.emplace();
    const auto job = std::ranges::find(found.jobs, id, &Job::id);
    if (job != found.jobs.end()) trail->merge({job->source, {Event{.at = found.taken}}});
    ledger.read<History>(batch, on_success<Stored<History>>(done, add_history));
  };
  ledger.read<Batch>(batch, on_success<Stored<Batch>>(done, add_arrival));
}

void replay_one(const Ledger& ledger, Archived archived, const Callback<Ok>& done) {
  const auto leave_archive = [ledger, id = archived.id, clock = std::move(archived.clock), done](const Receipt&) {
    ledger.erase<ArchivedJob>(id, clock, done);
  };
  submit(ledger.shard(), {ledger.destination(), std::move(archived.record->job), "", Origin::replay},
         on_success<Receipt>(done, leave_archive));
}

void purge_one(const Ledger& ledger, Archived archived, const Callback<Ok>& done) {
  ledger.erase<ArchivedJob>(archived.id, std::move(archived.clock), done);
}

// Gives each selected job to `take_out`, and counts them.
void empty_archive(const Ledger& ledger, const ArchiveSelection& selection, const char* action,
                   void (*take_out)(const Ledger&, Archived, const Callback<Ok>&),
                   const Callback<std::uint64_t>& done) {
  const auto count = std::make_shared<std::uint64_t>(0);
  const auto take_page = [ledger, take_out, count](Page<Archived> page, Callback<Ok> next) {
    const auto rows = std::make_shared<std::vector<Archived>>(std::move(page.items));
    const auto one = [ledger, take_out, count, rows](std::size_t index, const Callback<Ok>& ended) {
      take_out(ledger, std::move((*rows)[index]), on_success<Ok>(ended, [count, ended](Ok) {
                 ++*count;
                 ended(Ok{});
               }));
    };
    for_each_index(rows->size(), kJobsAtOnce, one, std::move(next));
  };
  for_each_page<Archived>(archived_jobs(ledger, selection), take_page, [action, count, done](const Status& ended) {
    if (ended || *count == 0) return ended ? done(*count) : done(ended.error());
    done(Error{ended.error().code, fmt::format("the {} stopped after {} jobs, and can be run again: {}", action, *count,
                                               ended.error().message)});
  });
}

}  // namespace

void find_trail(const Ledger& ledger, JobId id, const Callback<Trail>& done) {
  const auto trail = std::make_shared<Trail>();
  const auto finish = [ledger, id, trail, done](Archived archived) {
    if (archived.record) trail->merge(std::move(archived.record->trail));
    if (!trail->events.empty()) return done(std::move(*trail));
    if (const Status informed = check_not_cut_off(ledger); !informed) return done(informed.error());
    done(Error{ErrorCode::not_found, fmt::format("destination {} has no job {}, or its history has expired",
                                                 ledger.destination(), id.text())});
  };
  const auto visit_batches = [ledger, id, trail, finish, done](Stored<Whereabouts> stored) {
    std::vector<BatchId> batches = stored.record ? std::move(stored.record->batches) : std::vector<BatchId>();
    batches.push_back(home_of(id));
    const auto visit = [ledger, id, trail, batches](std::size_t index, const Callback<Ok>& next) {
      add_from_batch(ledger, batches[index], id, trail, next);
    };
    for_each_index(batches.size(), 1, visit, on_success<Ok>(done, [ledger, id, finish, done](Ok) {
                     ledger.read<ArchivedJob>(id, on_success<Archived>(done, finish));
                   }));
  };
  ledger.read<Whereabouts>(id, on_success<Stored<Whereabouts>>(done, visit_batches));
}

Pages<Archived> archived_jobs(const Ledger& ledger, ArchiveSelection selection) {
  const auto after = std::make_shared<std::optional<JobId>>(selection.after);
  return [ledger, after, selection = std::move(selection)](const Callback<Page<Archived>>& done) {
    if (const Status informed = check_not_cut_off(ledger); !informed) return done(informed.error());
    const auto choose = [after, source = selection.source, done](Listed<ArchivedJob> listed) {
      *after = listed.next;
      std::erase_if(listed.rows, [&source](const Archived& row) {
        return !row.record || (source && row.record->job.source != *source);
      });
      done(Page<Archived>{std::move(listed.rows), !listed.next, listed.next ? listed.next->text() : ""});
    };
    if (!selection.job) return ledger.list<ArchivedJob>(*after, true, on_success<Listed<ArchivedJob>>(done, choose));
    ledger.read<ArchivedJob>(*selection.job, on_success<Archived>(done, [choose, done](Archived row) {
      if (row.record) return choose({{std::move(row)}});
      done(Error{ErrorCode::not_found, "job " + row.id.text() + " is not in the archive"});
    }));
  };
}

void replay(const Ledger& ledger, const ArchiveSelection& selection, const Callback<std::uint64_t>& done) {
  empty_archive(ledger, selection, "replay", replay_one, done);
}

void purge(const Ledger& ledger, const ArchiveSelection& selection, const Callback<std::uint64_t>& done) {
  empty_archive(ledger, selection, "purge", purge_one, done);
}

}  // namespace kindred::delivery
