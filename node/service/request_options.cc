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
        owners_(rules.owners),
        violated_(n_val_ == 0 || options.n_val > rules.n_val) {}

  std::uint32_t operator()(std::optional<std::uint32_t> asked, std::uint32_t property) {
    return count(chosen(asked, property), n_val_);
  }

  // For a quorum that does not shrink when nodes are down, where a majority is one of the owners that there are.
  std::uint32_t strict(std::optional<std::uint32_t> asked, std::uint32_t property) {
    return count(chosen(asked, property), std::min(n_val_, owners_));
  }

  // A `w` or `dw` that is a number or "all" is a promise, and only "quorum" may shrink.
  std::uint32_t promised(std::optional<std::uint32_t> asked, std::uint32_t property) {
    return chosen(asked, property) == riak::kQuorumMajority ? 0 : (*this)(asked, property);
  }

  template <typename Request>
  Result<Request> unless_violated(Request request) const {
    if (violated_) return Error{ErrorCode::invalid, "{n_val_violation," + std::to_string(n_val_) + "}"};
    return request;
  }

 private:
  static std::uint32_t chosen(std::optional<std::uint32_t> asked, std::uint32_t property) {
    return asked && *asked != riak::kQuorumDefault ? *asked : property;
  }

  std::uint32_t count(std::uint32_t quorum, std::uint32_t voters) {
    if (quorum == riak::kQuorumOne) return 1;
    if (quorum == riak::kQuorumMajority) return static_cast<std::uint32_t>(majority_of(voters));
    if (quorum == riak::kQuorumAll) return n_val_;
    violated_ |= quorum > n_val_;
    return quorum;
  }

  std::uint32_t n_val_;
  std::uint32_t owners_;
  bool violated_;
};

Duration timeout_of(const RequestOptions& options) {
  return options.timeout > Duration::zero() ? options.timeout : kDefaultTimeout;
}

}  // namespace

Result<ReadRequest> plan_read(ObjectKey key, const BucketRules& rules, const RequestOptions& options) {
  Counter count(rules, options);
  const ReadQuorum quorum{.r = std::max(1U, count(options.r, rules.r)),
                          .pr = count.strict(options.pr, rules.pr),
                          .node_confirms = count.strict(options.node_confirms, rules.node_confirms),
                          .notfound_ok = options.notfound_ok.value_or(rules.notfound_ok),
                          .sloppy = options.sloppy};
  return count.unless_violated(ReadRequest{std::move(key), quorum, timeout_of(options)});
}

Result<ReadRequest> plan_read_before_write(ObjectKey key, const BucketRules& rules, const RequestOptions& options) {
  Result<ReadRequest> read = plan_read(std::move(key), rules, options);
  if (read) read->quorum.r = std::max(read->quorum.r, static_cast<std::uint32_t>(majority_of(rules.owners)));
  return read;
}

Error too_few_owners_answered(const ObjectKey& key) {
  return {ErrorCode::unavailable, "nothing was changed: a majority of the owners of " + describe(key) +
                                      " must say what it holds; `kindred status` shows which are down"};
}

Result<WriteRequest> plan_write(ObjectKey key, Mutation mutation, const BucketRules& rules,
                                const RequestOptions& options) {
  Counter count(rules, options);
  const WriteQuorum quorum{
      .w = std::max({1U, count(options.w, rules.w), count(options.dw, rules.dw)}),
      .pw = count.strict(options.pw, rules.pw),
      .node_confirms = count.strict(options.node_confirms, rules.node_confirms),
      .sloppy = options.sloppy,
      .least_w = std::max(count.promised(options.w, rules.w), count.promised(options.dw, rules.dw))};
  return count.unless_violated(WriteRequest{.key = std::move(key),
                                            .mutation = std::move(mutation),
                                            .quorum = quorum,
                                            .timeout = timeout_of(options),
                                            .requester = {options.user, rules.destination}});
}

}  // namespace kindred
