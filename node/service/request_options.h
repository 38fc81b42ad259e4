#pragma once

#include <optional>

#include "base/result.h"
#include "node/coordinator/requests.h"
#include "node/service/bucket_rules.h"

namespace kindred {

// What a request may say in place of its bucket's properties. A quorum is a count or one of riak::kQuorum*.
struct RequestOptions {
  std::optional<std::uint32_t> r;
  std::optional<std::uint32_t> pr;
  std::optional<std::uint32_t> w;
  std::optional<std::uint32_t> dw;
  std::optional<std::uint32_t> pw;
  std::optional<std::uint32_t> node_confirms;
  std::optional<std::uint32_t> n_val;  // Only scales the quorums. Every owner still gets its copy.
  std::optional<bool> notfound_ok;
  bool sloppy = true;
  bool keep_siblings = false;
  Duration timeout{0};  // Zero for the default.
  std::string user;     // Who asks. Empty if the cluster has no logins.
};

// The coordinator's requests, with quorums as counts. A quorum above `n_val` is an error. Pure.
Result<ReadRequest> plan_read(ObjectKey key, const BucketRules& rules, const RequestOptions& options);
Result<WriteRequest> plan_write(ObjectKey key, Mutation mutation, const BucketRules& rules,
                                const RequestOptions& options);

// For a read on which a write depends. It waits for a majority of the owners if that many can be reached, and its
// caller must refuse a ReadResult::minority.
Result<ReadRequest> plan_read_before_write(ObjectKey key, const BucketRules& rules, const RequestOptions& options);

// The error for a read that heard from no majority of the owners.
[[nodiscard]] Error too_few_owners_answered(const ObjectKey& key);

}  // namespace kindred
