#include "node/coordinator/poll.h"

#include <map>
#include <utility>

#include "node/coordinator/route.h"
#include "node/peer/rpc.h"
#include "ring/tally.h"

namespace kindred {
namespace {

class Polling : public std::enable_shared_from_this<Polling> {
 public:
  Polling(ShardContext& shard, ObjectKey key, Callback<Poll> done)
      : shard_(shard), key_(std::move(key)), version_(shard.view->config->version), done_(std::move(done)) {}

  void start(const VoteOnClaim& request, Duration timeout) {
    const ClusterView& view = *shard_.view;
    const Arc arc = view.config->arc_of(key_);
    owners_ = route(view, view.config->placement, key_.bucket, arc, {.sloppy = false});
    if (view.config->other) other_owners_ = route(view, *view.config->other, key_.bucket, arc, {.sloppy = false});
    for (const auto* entries : {&owners_, &other_owners_}) {
      for (const RouteEntry& entry : *entries) {
        if (entry.node) answers_[*entry.node] = Answer::due;
      }
    }
    if (!has_majority(Count::hoped)) return fail();
    const SharedBytes encoded = codec::encode(request);
    for (const auto& asked : answers_) {
      shard_.rpc.call_encoded<VoteOnClaim>({asked.first, arc}, encoded,
                                           std::bind_front(&Polling::record, shared_from_this(), asked.first), timeout,
                                           Priority::now);
    }
  }

 private:
  enum class Count { granted, hoped };

  // Votes that were cast under different configurations are not added up. A reply brings its sender's configuration.
  void record(NodeId voter, Result<ClaimVote> vote) {
    if (!done_) return;
    answers_[voter] = !vote || !vote->granted ? Answer::refused : vote->sure ? Answer::sure : Answer::unsure;
    if (vote) {
      denied_ = denied_ || !vote->granted;
      poll_.held.merge(std::move(vote->held));
    } else {
      failures_ += "; " + vote.error().message;
      if (vote.error().code == ErrorCode::disk_full) cause_ = ErrorCode::disk_full;
    }
    if (shard_.view->config->version != version_) return finish(std::move(poll_));
    poll_.granted = has_majority(Count::granted);
    if (poll_.granted) return finish(std::move(poll_));
    if (!has_majority(Count::hoped)) denied_ ? finish(std::move(poll_)) : fail();
  }

  // The other placement's owners may be filling. They have to hold the vote, and need not know the key's past.
  [[nodiscard]] bool has_majority(Count count) const {
    const auto enough = [&](const std::vector<RouteEntry>& entries, bool must_be_sure) {
      std::size_t votes = 0;
      for (const RouteEntry& entry : entries) {
        const Answer said = entry.node ? answers_.at(*entry.node) : Answer::refused;
        if (said == Answer::sure || (said == Answer::unsure && !must_be_sure) ||
            (said == Answer::due && count == Count::hoped))
          ++votes;
      }
      return votes >= majority_of(entries.size());
    };
    return enough(owners_, true) && (other_owners_.empty() || enough(other_owners_, false));
  }

  void fail() {
    finish(Error{cause_, "a majority of the owners of " + describe(key_) +
                             " must agree to its first value; `kindred status` shows which are down" + failures_});
  }

  void finish(Result<Poll> result) { std::exchange(done_, nullptr)(std::move(result)); }

  ShardContext& shard_;
  ObjectKey key_;
  std::uint64_t version_;  // Of the configuration.
  Callback<Poll> done_;
  std::vector<RouteEntry> owners_;
  std::vector<RouteEntry> other_owners_;
  std::map<NodeId, Answer> answers_;
  Poll poll_;
  bool denied_ = false;
  std::string failures_;
  ErrorCode cause_ = ErrorCode::unavailable;
};

}  // namespace

Async<Poll> poll_owners(ShardContext& shard, VoteOnClaim request, Instant deadline) {
  return Async<Poll>([&shard, request = std::move(request), deadline](Callback<Poll> done) {
    const Duration time_left = deadline - shard.loop.now();
    if (time_left <= Duration::zero()) return done(Error{ErrorCode::timeout, "timeout"});
    std::make_shared<Polling>(shard, request.key, std::move(done))->start(request, std::min(time_left, kCallTimeout));
  });
}

}  // namespace kindred
