#include "node/delivery/archive.h"

#include <algorithm>

#include "node/delivery/submit.h"
#include "node/runtime/async.h"

namespace kindred::delivery {
namespace {

using Archived = Stored<ArchivedJob>;

constexpr std::size_t kReplaysAtOnce = 64;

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

}  // namespace

void find_trail(const Ledger& ledger, JobId id, const Callback<Trail>& done) {
  const auto trail = std::make_shared<Trail>();
  const auto finish = [ledger, id, trail, done](Archived archived) {
    if (archived.record) trail->merge(std::move(archived.record->trail));
    if (!trail->events.empty()) return done(std::move(*trail));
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

void has_archived_jobs(const Ledger& ledger, const Callback<bool>& done) {
  const auto found = std::make_shared<bool>(false);
  const auto stop_at_first = [found](JobId, const Callback<Ok>& next) {
    *found = true;
    next(Error{ErrorCode::conflict, "one is enough"});
  };
  ledger.for_each<ArchivedJob>(stop_at_first, [found, done](const Status& listed) {
    done(listed || *found ? Result<bool>(*found) : Result<bool>(listed.error()));
  });
}

Pages<Archived> archived_jobs(const Ledger& ledger, ArchiveSelection selection) {
  const auto after = std::make_shared<std::optional<JobId>>(selection.after);
  return [ledger, after, selection = std::move(selection)](const Callback<Page<Archived>>& done) {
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
  const auto replayed = std::make_shared<std::uint64_t>(0);
  const auto replay_page = [ledger, replayed](Page<Archived> page, Callback<Ok> next) {
    const auto rows = std::make_shared<std::vector<Archived>>(std::move(page.items));
    const auto one = [ledger, replayed, rows](std::size_t index, const Callback<Ok>& ended) {
      replay_one(ledger, std::move((*rows)[index]), on_success<Ok>(ended, [replayed, ended](Ok) {
                   ++*replayed;
                   ended(Ok{});
                 }));
    };
    for_each_index(rows->size(), kReplaysAtOnce, one, std::move(next));
  };
  for_each_page<Archived>(archived_jobs(ledger, selection), replay_page, [replayed, done](const Status& ended) {
    if (ended || *replayed == 0) return ended ? done(*replayed) : done(ended.error());
    done(Error{ended.error().code, fmt::format("the replay stopped after {} jobs, and can be run again: {}", *replayed,
                                               ended.error().message)});
  });
}

}  // namespace kindred::delivery
