#include "node/cluster/agreement.h"

#include <algorithm>

#include "node/peer/rpc.h"
#include "ring/quorum.h"

namespace kindred {
namespace {

constexpr std::uint32_t kMostRounds = 12;
constexpr std::size_t kProposalsRemembered = 16;
constexpr std::size_t kMostWaiting = 256;
constexpr Duration kVoteTimeout = std::chrono::seconds(3);

// A forced configuration skips this far ahead, so that it wins over whatever the absent members agreed on.
constexpr std::uint64_t kForcedLeap = 1'000'000;

struct VoteReply {
  bool in_favour = false;
  Votes votes;
};

// Paxos's "prepare" without a value, and its "accept" with one.
struct AskVote {
  static constexpr MessageKind kKind{56};
  using Reply = VoteReply;

  std::uint64_t version = 0;
  Ballot ballot;
  std::optional<ClusterConfig> value;
};

void vote(NodeRecords& records, AskVote request, const Callback<VoteReply>& reply) {
  if (request.version != records.config()->version + 1) return reply(VoteReply{});
  Votes votes = records.votes().version == request.version ? records.votes() : Votes{request.version};
  // A promise is given once only, so a proposer that restarted cannot use a ballot twice.
  if (request.value ? request.ballot < votes.promised : request.ballot <= votes.promised) {
    return reply(VoteReply{false, {request.version, votes.promised}});
  }
  votes.promised = request.ballot;
  if (request.value) {
    votes.accepted = request.ballot;
    votes.value = std::move(request.value);
  }
  records.set_votes(votes);
  records.when_durable(then_say(VoteReply{true, std::move(votes)}, reply));
}

}  // namespace

Agreement::Agreement(ShardContext& shard, NodeRecords& records, ClusterState& state)
    : shard_(shard), records_(records), state_(state) {
  shard_.rpc.serve<AskVote>(
      [this](NodeId, AskVote request, const Callback<VoteReply>& reply) { vote(records_, std::move(request), reply); });
}

void Agreement::propose(Proposal proposal, Callback<Ok> done) {
  if (attempts_.size() >= kMostWaiting) return done(Error{ErrorCode::overload, "overload"});
  attempts_.push_back({std::move(proposal), std::move(done), shard_.loop.random()});
  if (attempts_.size() == 1) start_next();
}

void Agreement::start_next() {
  const auto finish = [this](const Status& status) {
    const Callback<Ok> done = std::move(attempts_.front().done);
    attempts_.pop_front();
    if (!attempts_.empty()) start_next();
    done(status);
  };
  shard_.loop.post([this, finish] {
    repeat(
        shard_.loop, [this](const Callback<Next>& next) { run_round(next); }, finish);
  });
}

void Agreement::run_round(const Callback<Next>& next) {
  Attempt& attempt = attempts_.front();
  base_ = shard_.view->config;
  if (std::count(base_->recent_proposals.begin(), base_->recent_proposals.end(), attempt.id) > 0)
    return next(Next::stop);
  if (!shard_.view->ready()) return next(Error{ErrorCode::unavailable, "this node is not a member of a cluster"});
  if (++attempt.rounds > kMostRounds)
    return next(Error{ErrorCode::outcome_unknown, "other changes kept coming first; look, and try again"});

  Result<ClusterConfig> value = attempt.proposal.change(*base_);
  if (!value) return next(value.error());
  value->version = base_->version + 1;
  value->recent_proposals.push_back(attempt.id);
  if (value->recent_proposals.size() > kProposalsRemembered)
    value->recent_proposals.erase(value->recent_proposals.begin());

  highest_round_ = std::max(highest_round_, records_.votes().promised.round) + 1;
  const Ballot ballot{highest_round_, shard_.view->self};
  poll(ballot, std::nullopt, [this, ballot, value = std::move(*value), next](const Poll& promises) {
    is_quorum(promises) ? offer(ballot, value, promises, next) : retry_or_fail(promises, next);
  });
}

// If some member has accepted a value already, that one may have been chosen, so it is seen through first.
void Agreement::offer(const Ballot& ballot, ClusterConfig value, const Poll& promises, const Callback<Next>& next) {
  Attempt& attempt = attempts_.front();
  attempt.offered = attempt.offered || !promises.latest.value;
  if (promises.latest.value) value = *promises.latest.value;
  poll(ballot, value, [this, value, next](const Poll& acceptances) mutable {
    if (!is_quorum(acceptances)) return retry_or_fail(acceptances, next);
    if (attempts_.front().proposal.force && acceptances.in_favour.size() < majority_of(base_->members.size())) {
      value.version += kForcedLeap;
    }
    state_.adopt(std::move(value));
    next(Next::again);
  });
}

void Agreement::poll(const Ballot& ballot, std::optional<ClusterConfig> value, std::function<void(const Poll&)> done) {
  const auto ask = [this, base = base_, request = AskVote{base_->version + 1, ballot, std::move(value)}](
                       std::size_t index, Callback<VoteReply> reply) {
    shard_.rpc.call({base->members[index].id, 0}, request, std::move(reply), kVoteTimeout);
  };
  gather<VoteReply>(base_->members.size(), ask,
                    [this, done = std::move(done)](const std::vector<Result<VoteReply>>& replies) {
                      Poll poll;
                      for (std::size_t index = 0; index < replies.size(); ++index) {
                        if (!replies[index]) continue;
                        const VoteReply& reply = *replies[index];
                        highest_round_ = std::max(highest_round_, reply.votes.promised.round);
                        poll.outbid = poll.outbid || !reply.in_favour;
                        if (reply.in_favour) poll.in_favour.push_back(base_->members[index].id);
                        if (reply.votes.value && reply.votes.accepted > poll.latest.accepted) poll.latest = reply.votes;
                      }
                      // In a task of its own, since it may change the view.
                      shard_.loop.post([done, poll] { done(poll); });
                    });
}

bool Agreement::is_quorum(const Poll& poll) const {
  const Proposal& proposal = attempts_.front().proposal;
  const auto accounted_for = [&](const Member& member) {
    return std::count(poll.in_favour.begin(), poll.in_favour.end(), member.id) > 0 ||
           std::count(proposal.wiped.begin(), proposal.wiped.end(), member.id) > 0;
  };
  return poll.in_favour.size() >= majority_of(base_->members.size()) ||
         std::all_of(base_->members.begin(), base_->members.end(), accounted_for) ||
         (proposal.force && !poll.outbid && !poll.in_favour.empty());
}

void Agreement::retry_or_fail(const Poll& poll, const Callback<Next>& next) {
  const Attempt& attempt = attempts_.front();
  if (poll.outbid || shard_.view->config != base_) {
    const auto longest = static_cast<std::uint64_t>(shard_.options.heartbeat_interval.count()) * attempt.rounds / 4;
    return shard_.loop.after(Duration(shard_.loop.random() % (longest + 1)), [next] { next(Next::again); });
  }
  const std::string count = fmt::format("{} of the {} members answered and the change needs {}", poll.in_favour.size(),
                                        base_->members.size(), majority_of(base_->members.size()));
  next(attempt.offered ? Error{ErrorCode::outcome_unknown, "the change may yet take effect: " + count}
                       : Error{ErrorCode::unavailable, "no majority: " + count});
}

}  // namespace kindred
