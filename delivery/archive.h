#pragma once

#include "delivery/job_store.h"

// Looking at jobs after they were taken, through any shard.
namespace kindred::delivery {

// All that is remembered of a job. It may be a twentieth of a second behind the driver.
Async<Trail> find_trail(JobStore store, JobId id);

struct ArchiveSelection {
  std::optional<std::string> source;
  std::optional<JobId> job;
  std::optional<JobId> after;
};

// One page, in order of id, which for jobs with no idempotency key is the order in which they came.
Async<Listed<ArchivedJob>> archived_jobs(JobStore store, ArchiveSelection selection);

// Takes archived jobs again under their ids, with a new time to live, and gives their number. Each leaves the archive
// only once it is stored anew, so after a failure the same call goes on with the rest.
Async<std::uint64_t> replay(const JobStore& store, const ArchiveSelection& selection);

// Deletes archived jobs, and gives their number.
Async<std::uint64_t> purge(const JobStore& store, const ArchiveSelection& selection);

}  // namespace kindred::delivery
