#include "node/service/request_options.h"

#include <algorithm>

#include "proto/riak/codes.h"

namespace kindred {
namespace {

// Turns quorums into counts, and remembers whether any of them could never be met.
class Counter {
 public:
  Counter(const BucketRules& rules, const RequestOptions& options)
      : n_val_(std::min(options.n_val.value_or(rules.n_val), rules.n_val)),
        violated_(n_val_ == 0 || options.n_val > rules.n_val) {}

  std::uint32_t operator()(std::optional<std::uint32_t> asked, std::uint32_t property) {
    const std::uint32_t quorum = asked && *asked != riak::kQuorumDefault ? *asked : property;
    if (quorum == riak::kQuorumOne) return 1;
    if (quorum == riak::kQuorumMajority) return static_cast<std::uint32_t>(majority_of(n_val_));
    if (quorum == riak::kQuorumAll) return n_val_;
    violated_ |= quorum > n_val_;
    return quorum;
  }

  template <typename Request>
  Result<Request> unless_violated(Request request) const {
    if (violated_) return Error{ErrorCode::invalid, "{n_val_violation," + std::to_string(n_val_) + "}"};
    return request;
  }

 private:
  std::uint32_t n_val_;
  bool violated_;
};

Duration timeout_of(const RequestOptions& options) {
  return options.timeout > Duration::zero() ? options.timeout : kDefaultTimeout;
}

}  // namespace

Result<ReadRequest> plan_read(ObjectKey key, const BucketRules& rules, const RequestOptions& options) {
  Counter count(rules, options);
  const ReadQuorum quorum{.r = std::max(1U, count(options.r, rules.r)),
                          .pr = count(options.pr, rules.pr),
                          .node_confirms = count(options.node_confirms, rules.node_confirms),
                          .notfound_ok = options.notfound_ok.value_or(rules.notfound_ok),
                          .sloppy = options.sloppy};
  return count.unless_violated(ReadRequest{std::move(key), quorum, timeout_of(options)});
}

Result<WriteRequest> plan_write(ObjectKey key, Mutation mutation, const BucketRules& rules,
                                const RequestOptions& options) {
  Counter count(rules, options);
  const WriteQuorum quorum{.w = std::max({1U, count(options.w, rules.w), count(options.dw, rules.dw)}),
                           .pw = count(options.pw, rules.pw),
                           .node_confirms = count(options.node_confirms, rules.node_confirms),
                           .sloppy = options.sloppy};
  return count.unless_violated(WriteRequest{std::move(key), std::move(mutation), quorum, timeout_of(options)});
}

}  // namespace kindred
