#include "tools/riak_import/import.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "tools/riak_import/keys.h"
#include "tools/riak_import/listing.h"

namespace kindred::riak_import {
namespace {

// The passes over one bucket type, or over one of its buckets.
class Import {
 public:
  explicit Import(const ImportOptions& options) : options_(options), sides_(options.pass.sides(0)) {}

  // Riak's protobuf API cannot show all of a type's properties, so creating one is left to the operator.
  Status check_type() {
    const BucketId any{options_.type, options_.bucket.value_or("any")};
    const Result<BucketProps> theirs = sides_.source.props(any);
    if (!theirs) return theirs.error();
    const Result<BucketProps> ours = sides_.target.props(any);
    if (!ours && ours.error().code == ErrorCode::unavailable) return ours.error();
    if (ours && ours->datatype == theirs->datatype) {
      policy_ = {.overwrite = options_.overwrite, .hll_precision = ours->hll_precision, .importer = options_.importer};
      return Ok{};
    }
    const std::string properties = theirs->datatype.empty() ? "" : R"("datatype":)" + quote(theirs->datatype);
    return Error{ErrorCode::unknown_type,
                 fmt::format(R"(Kindred has no bucket type {} like the source's; make it with `kindred type create )"
                             R"(NAME '{{"props":{{{}}}}}'`, adding any other properties that it has in Riak)",
                             quote(options_.type), properties)};
  }

  Result<Tally> copy() {
    const Result<DeletedUpTo> deleted_up_to = options_.fetch_deleted_up_to();
    if (!deleted_up_to) return deleted_up_to.error();
    const auto visit = [this, &deleted_up_to](Sides& sides, const ObjectKey& key) {
      Policy policy = policy_;
      policy.deleted_up_to = (*deleted_up_to)(key.bucket);
      return copy_key(sides, key, policy);
    };
    return pass(policy_.overwrite ? "overwrite" : "copy", sides_.source, visit,
                [this](const BucketId& bucket) { return keep_siblings_as_source_does(bucket); });
  }

  Result<Tally> verify() {
    Result<Tally> tally = pass("compare", sides_.source,
                               [this](Sides& sides, const ObjectKey& key) { return compare_key(sides, key, policy_); });
    if (!tally) return tally;
    Result<Tally> extra = pass("compare-back", sides_.target, check_in_source);
    if (!extra) return extra;
    tally->add({.changed = extra->changed, .failed = extra->failed});
    return tally;
  }

 private:
  using Prepare = std::function<Status(const BucketId&)>;

  Result<Tally> pass(const std::string& name, Peer& lister, const Visit& visit, const Prepare& prepare = {}) {
    const ObjectKey job{{options_.type, options_.bucket.value_or("")},
                        options_.pass.source.text() + ' ' + options_.target_name};
    const std::string path = fmt::format("{}/kindred-import-{:016x}.{}", options_.state_dir, hash_of(job), name);
    Worklist list(path);
    const Result<bool> resumed = list.open([&](const auto& add) { return list_all(lister, prepare, add); });
    if (!resumed) return resumed.error();
    if (*resumed) {
      fmt::print(stderr, "{}: going on after {} keys, of which {} had failed, from {}\n", name, list.tally().done,
                 list.tally().failed, path);
    }
    return run_pass(name, options_.pass, list, visit);
  }

  Status list_all(Peer& lister, const Prepare& prepare, const std::function<Status(Batch)>& add) {
    std::set<std::string> buckets;
    const auto collect = [&](const std::vector<std::string>& names) -> Status {
      buckets.insert(names.begin(), names.end());
      return Ok{};
    };
    const std::uint64_t times = &lister == &sides_.source ? options_.listings : 1;
    const auto list_buckets = [&](const Peer::Names& take) { return lister.list_buckets(options_.type, take); };
    if (options_.bucket) {
      buckets.insert(*options_.bucket);
    } else if (Status listed = list_repeatedly(times, list_buckets, collect); !listed) {
      return listed;
    }
    for (const std::string& name : buckets) {
      const BucketId bucket{options_.type, name};
      Status status = prepare ? prepare(bucket) : Ok{};
      const auto list_keys = [&](const Peer::Names& take) { return lister.list_keys(bucket, take); };
      if (status) status = list_repeatedly(times, list_keys, [&](auto keys) { return add({bucket, std::move(keys)}); });
      if (!status) return Error{status.error().code, describe(bucket) + ": " + status.error().message};
    }
    return Ok{};
  }

  // Otherwise clients would be shown one sibling, and their next write would drop the others.
  Status keep_siblings_as_source_does(const BucketId& bucket) {
    const Result<BucketProps> theirs = sides_.source.props(bucket);
    if (!theirs) return theirs.error();
    const Result<BucketProps> ours = sides_.target.props(bucket);
    if (!ours) return ours.error();
    if (!theirs->allow_mult || ours->allow_mult) return Ok{};
    fmt::print(stderr, "Setting allow_mult=true on {}, as in the source.\n", describe(bucket));
    return sides_.target.allow_siblings(bucket);
  }

  const ImportOptions& options_;
  Sides sides_;
  Policy policy_;
};

}  // namespace

Result<Summary> run_import(const ImportOptions& options) {
  Import import(options);
  if (Status checked = import.check_type(); !checked) return checked.error();
  const Result<Tally> copied = options.copy ? import.copy() : Tally{};
  if (!copied) return copied.error();
  const Result<Tally> compared = options.verify ? import.verify() : Tally{};
  if (!compared) return compared.error();
  return Summary{*copied, *compared};
}

}  // namespace kindred::riak_import
