#include "delivery/archive.h"

#include <algorithm>

#include "delivery/destination.h"
#include "delivery/submit.h"
#include "node/peer/rpc.h"
#include "node/view/view.h"

namespace kindred::delivery {
namespace {

using Archived = Stored<ArchivedJob>;

constexpr std::size_t kJobsAtOnce = 64;

// A node that is cut off from most members may have missed jobs, and would report that there are none.
Status check_not_cut_off(const JobStore& store) {
  const Result<Target> driver = driver_of(*store.shard().view, store.destination());
  return driver ? Status(Ok{}) : driver.error();
}

enum class Action { replay, purge };

// Deletes a job from the archive and counts it. A replay submits it again first.
Async<Ok> remove_archived(const JobStore& store, Archived archived, Action action, std::uint64_t& count) {
  if (action == Action::replay) {
    Submission again{store.destination(), std::move(archived.record->job), "", Origin::replay};
    co_await Async<Receipt>([&](Callback<Receipt> done) { submit(store.shard(), std::move(again), std::move(done)); });
  }
  co_await store.erase<ArchivedJob>(archived.id, archived.clock);
  ++count;
  co_return Ok{};
}

Async<Ok> remove_selected(const JobStore& store, ArchiveSelection& selection, Action action, std::uint64_t& count) {
  do {
    Listed<ArchivedJob> page = co_await archived_jobs(store, selection);
    const auto one = [&](std::size_t row) { return remove_archived(store, std::move(page.rows[row]), action, count); };
    co_await for_each_index(page.rows.size(), kJobsAtOnce, one);
    selection.after = page.next;
  } while (selection.after);
  co_return Ok{};
}

// Gives the number of jobs that left the archive. After a failure, the error says how many did.
Async<std::uint64_t> empty_archive(JobStore store, ArchiveSelection selection, Action action) {
  std::uint64_t count = 0;
  const Status ended = co_await attempt(remove_selected(store, selection, action, count));
  if (ended) co_return count;
  if (count == 0) co_return ended.error();
  const char* name = action == Action::replay ? "replay" : "purge";
  co_return Error{ended.error().code, fmt::format("the {} stopped after {} jobs, and can be run again: {}", name, count,
                                                  ended.error().message)};
}

}  // namespace

Async<Trail> find_trail(JobStore store, JobId id) {
  const Stored<JobLocation> location = co_await store.read<JobLocation>(id);
  std::vector<BatchId> batches = location.record.value_or(JobLocation{}).batches;
  batches.push_back(batch_of(id));
  Trail trail;
  for (const BatchId batch_id : batches) {
    // The batch is read first, because it is deleted only after its history has been written.
    Stored<Batch> stored = co_await store.read<Batch>(batch_id);
    const Batch& batch = stored.record ? *stored.record : stored.record.emplace();
    const auto job = std::ranges::find(batch.jobs, id, &Job::id);
    if (job != batch.jobs.end()) trail.merge({job->source, {Event{.at = batch.taken}}});
    Stored<History> history = co_await store.read<History>(batch_id);
    if (history.record && history.record->trails.contains(id)) trail.merge(std::move(history.record->trails.at(id)));
  }
  Archived archived = co_await store.read<ArchivedJob>(id);
  if (archived.record) trail.merge(std::move(archived.record->trail));
  if (!trail.events.empty()) co_return trail;
  co_await check_not_cut_off(store);
  co_return Error{ErrorCode::not_found, fmt::format("destination {} has no job {}, or its history has expired",
                                                    store.destination(), id.text())};
}

Async<Listed<ArchivedJob>> archived_jobs(JobStore store, ArchiveSelection selection) {
  co_await check_not_cut_off(store);
  Listed<ArchivedJob> page;
  if (selection.job) {
    Archived row = co_await store.read<ArchivedJob>(*selection.job);
    if (!row.record) co_return Error{ErrorCode::not_found, "job " + row.id.text() + " is not in the archive"};
    page.rows.push_back(std::move(row));
  } else {
    page = co_await store.list<ArchivedJob>(selection.after, true);
  }
  std::erase_if(page.rows, [&source = selection.source](const Archived& row) {
    return !row.record || (source && row.record->job.source != *source);
  });
  co_return page;
}

Async<std::uint64_t> replay(const JobStore& store, const ArchiveSelection& selection) {
  return empty_archive(store, selection, Action::replay);
}

Async<std::uint64_t> purge(const JobStore& store, const ArchiveSelection& selection) {
  return empty_archive(store, selection, Action::purge);
}

}  // namespace kindred::delivery
