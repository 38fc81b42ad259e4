#include "api/security/job_rights.h"

#include <set>

namespace kindred {

Result<Rights> rights_for_job(std::string_view content_type, std::string_view request) {
  const Result<MapReduceJob> job = parse_job(content_type, request);
  if (!job) return job.error();
  std::set<Right> rights;
  if (const auto* query = std::get_if<IndexQuery>(&job->inputs)) {
    const BucketId& bucket = query->bucket;
    rights.insert({Access::list, bucket.type, bucket.name});
    if (job->map.function == MapReduceJob::Function::object_values)
      rights.insert({Access::read, bucket.type, bucket.name});
  } else {
    for (const ObjectKey& key : std::get<std::vector<ObjectKey>>(job->inputs)) {
      rights.insert({Access::read, key.bucket.type, key.bucket.name});
    }
  }
  return Rights(rights.begin(), rights.end());
}

}  // namespace kindred
