#pragma once

#include "delivery/ledger.h"
#include "node/service/pages.h"

// Looking at jobs after they were taken, through any shard.
namespace kindred::delivery {

// All that is remembered of a job. It may be a twentieth of a second behind the driver.
void find_trail(const Ledger& ledger, JobId id, const Callback<Trail>& done);

struct ArchiveSelection {
  std::optional<std::string> source;
  std::optional<JobId> job;
  std::optional<JobId> after;
};

// In order of id, which for jobs with no idempotency key is the order in which they came. Every page but the last has a
// continuation, which is the id for `after`.
Pages<Stored<ArchivedJob>> archived_jobs(const Ledger& ledger, ArchiveSelection selection);

// Takes archived jobs again under their ids, with a new time to live, and gives their number. Each leaves the archive
// only once it is stored anew, so after a failure the same call goes on with the rest.
void replay(const Ledger& ledger, const ArchiveSelection& selection, const Callback<std::uint64_t>& done);

// Deletes archived jobs, and gives their number.
void purge(const Ledger& ledger, const ArchiveSelection& selection, const Callback<std::uint64_t>& done);

}  // namespace kindred::delivery
