#include "node/cluster/agreement.h"

#include <algorithm>

#include "node/peer/async_call.h"
#include "ring/quorum.h"

namespace kindred {
namespace {

constexpr std::uint32_t kMostRounds = 12;
constexpr std::size_t kProposalsRemembered = 16;
constexpr std::size_t kMostWaiting = 256;
constexpr Duration kVoteTimeout = std::chrono::seconds(3);

// A forced configuration skips this far ahead, so that it wins over whatever the absent members agreed on.
constexpr std::uint64_t kForcedVersionJump = 1'000'000;

struct VoteReply {
  bool in_favour = false;
  Votes votes;
  bool may_have_lost_votes = false;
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
  records.when_durable(then_say(VoteReply{true, std::move(votes), records.may_have_lost_votes()}, reply));
}

struct VoteTally {
  std::vector<NodeId> in_favour;
  std::size_t reliable = 0;  // Those of them that remember all their earlier votes.
  Votes latest;              // Of those who have accepted a value, the one with the highest ballot.
  bool preempted = false;    // Some member has promised a higher ballot, or is at another version.
};

// Asks every member of `base`, and raises `highest_round` to the highest that any of them has promised.
Async<VoteTally> collect_votes(ShardContext& shard, const ClusterConfig& base, const AskVote& request,
                               std::uint64_t& highest_round) {
  std::vector<Target> voters;
  for (const Member& member : base.members) voters.push_back({member.id, 0});
  const std::vector<Result<VoteReply>> replies = co_await call_each(shard.rpc, voters, request, kVoteTimeout);
  VoteTally tally;
  for (std::size_t index = 0; index < replies.size(); ++index) {
    if (!replies[index]) continue;
    const VoteReply& reply = *replies[index];
    highest_round = std::max(highest_round, reply.votes.promised.round);
    tally.preempted = tally.preempted || !reply.in_favour;
    if (reply.in_favour) tally.in_favour.push_back(voters[index].node);
    if (reply.in_favour && !reply.may_have_lost_votes) ++tally.reliable;
    if (reply.votes.value && reply.votes.accepted > tally.latest.accepted) tally.latest = reply.votes;
  }
  co_await yield(shard.loop);  // The caller may change the view, which needs a task of its own.
  co_return tally;
}

// A member that may have lost a vote makes no majority. It counts only when every member answers, for then anybody who
// knows of a chosen value is heard.
bool is_quorum(const VoteTally& tally, const ClusterConfig& base, const Proposal& proposal) {
  const auto accounted_for = [&](const Member& member) {
    return std::ranges::count(tally.in_favour, member.id) > 0 || std::ranges::count(proposal.wiped, member.id) > 0;
  };
  return tally.reliable >= majority_of(base.members.size()) || std::ranges::all_of(base.members, accounted_for) ||
         (proposal.force && !tally.preempted && !tally.in_favour.empty());
}

Result<ClusterConfig> next_config(const ClusterConfig& base, const Proposal& proposal, std::uint64_t id) {
  Result<ClusterConfig> next = proposal.change(base);
  if (!next) return next;
  next->version = base.version + 1;
  auto& recent = next->recent_proposals;
  recent.push_back(id);
  if (recent.size() > kProposalsRemembered) recent.erase(recent.begin());
  return next;
}

}  // namespace

Agreement::Agreement(ShardContext& shard, NodeRecords& records, ClusterState& state)
    : shard_(shard), records_(records), state_(state) {
  shard_.rpc.serve<AskVote>(
      [this](NodeId, AskVote request, const Callback<VoteReply>& reply) { vote(records_, std::move(request), reply); });
}

Async<Ok> Agreement::propose(Proposal proposal) {
  return Async<Ok>([this, proposal = std::move(proposal)](Callback<Ok> done) {
    if (queue_.size() >= kMostWaiting) return done(Error{ErrorCode::overload, "overload"});
    queue_.push_back({proposal, std::move(done), shard_.loop.random()});
    if (queue_.size() == 1) start_next();
  });
}

void Agreement::start_next() {
  run_rounds(queue_.front().proposal, queue_.front().id).then([this](const Status& status) {
    const Callback<Ok> done = std::move(queue_.front().done);
    queue_.pop_front();
    if (!queue_.empty()) start_next();
    done(status);
  });
}

Async<Ok> Agreement::run_rounds(const Proposal& proposal, std::uint64_t id) {
  bool offered = false;  // Some member may have accepted this proposal.
  for (std::uint32_t round = 1;; ++round) {
    co_await yield(shard_.loop);
    const std::shared_ptr<const ClusterConfig> base = shard_.view->config;
    if (std::ranges::count(base->recent_proposals, id) > 0) co_return Ok{};
    if (!shard_.view->ready()) co_return Error{ErrorCode::unavailable, "this node is not a member of a cluster"};
    if (round > kMostRounds)
      co_return Error{ErrorCode::outcome_unknown, "other changes kept coming first; look, and try again"};
    ClusterConfig value = co_await next_config(*base, proposal, id);

    highest_round_ = std::max(highest_round_, records_.votes().promised.round) + 1;
    const Ballot ballot{highest_round_, shard_.view->self};
    AskVote request{base->version + 1, ballot};
    VoteTally tally = co_await collect_votes(shard_, *base, request, highest_round_);
    if (is_quorum(tally, *base, proposal)) {
      // A value that some member has accepted already may have been chosen, so it goes first.
      if (tally.latest.value) value = *tally.latest.value;
      offered = offered || !tally.latest.value;
      request.value = value;
      tally = co_await collect_votes(shard_, *base, request, highest_round_);
    }

    const std::size_t majority = majority_of(base->members.size());
    if (is_quorum(tally, *base, proposal)) {
      if (proposal.force && tally.in_favour.size() < majority) value.version += kForcedVersionJump;
      state_.adopt(std::move(value));
    } else if (tally.preempted || shard_.view->config != base) {
      const auto longest = static_cast<std::uint64_t>(shard_.options.heartbeat_interval.count()) * round / 4;
      const Duration back_off(shard_.loop.random() % (longest + 1));
      co_await sleep_for(shard_.loop, back_off);
    } else {
      const std::string count = fmt::format("{} of the {} members answered and the change needs {}",
                                            tally.in_favour.size(), base->members.size(), majority);
      if (offered) co_return Error{ErrorCode::outcome_unknown, "the change may yet take effect: " + count};
      co_return Error{ErrorCode::unavailable, "no majority: " + count};
    }
  }
}

}  // namespace kindred
