#include "node/coordinator/claims.h"

#include <algorithm>

#include "crdt/claim.h"
#include "node/coordinator/poll.h"
#include "node/coordinator/write.h"
#include "node/peer/async_call.h"
#include "node/replica/actors.h"
#include "node/replica/replica.h"

namespace kindred {
namespace {

// Each attempt leaves an entry in the key's clock. The random pause between them doubles, so that rivals fall out of
// step.
constexpr int kMostBallots = 10;
constexpr Duration kFirstPause = std::chrono::milliseconds(4);

// One claim, through as many ballots as it takes.
class Proposer {
 public:
  Proposer(CoordinatorContext& context, WriteRequest request, Instant deadline)
      : context_(context), shard_(context.shard), request_(std::move(request)), deadline_(deadline) {}

  Async<WriteResult> run() {
    Result<Object> chosen = co_await attempt(choose());
    if (chosen) co_return co_await announce(*std::move(chosen));
    if (std::ranges::all_of(proposed_, std::bind_front(&Proposer::is_replaced, this))) co_return chosen.error();
    co_return Error{ErrorCode::outcome_unknown,
                    "the write may or may not have been applied: " + chosen.error().message};
  }

 private:
  [[nodiscard]] const ObjectKey& key() const { return request_.key; }
  [[nodiscard]] const GuardedPut& guarded() const { return std::get<GuardedPut>(request_.mutation); }

  [[nodiscard]] bool is_replaced(Dot value) const { return known_.clock.covers(value) && !known_.holds(value); }

  // Gives the object that a majority has accepted.
  Async<Object> choose() {
    co_await look_at_own_copy();
    for (int made = 0; made < kMostBallots; ++made) {
      std::optional<Object> chosen = co_await try_ballot();
      if (chosen) co_return *std::move(chosen);
      const auto longest = static_cast<std::uint64_t>(kFirstPause.count()) << made;
      co_await sleep_for(shard_.loop, Duration(shard_.loop.random() % longest));
    }
    co_return Error{ErrorCode::unavailable, "other claims of " + describe(key()) + " kept coming first; try again"};
  }

  // Those that waited behind the winner end here, and leave no ballot in the key's clock.
  Async<Ok> look_at_own_copy() {
    known_.clock = guarded().read_clock;
    const auto decoded = [this]() -> Result<Object> {
      const Result<CopyReport> copy = context_.replica->report(key(), true, 0);
      if (!copy) return copy.error();
      return copy->digest ? codec::decode<Object>(copy->object) : Object{};
    };
    Async<Object> reading = context_.replica->fetching<Object>(decoded);
    Object held = co_await std::move(reading);
    known_.merge(std::move(held));
    co_return check_vacant();
  }

  // Empty if it should be tried again.
  Async<std::optional<Object>> try_ballot() {
    const Dot ballot = ballot_above(known_.clock, new_actor(shard_.view->self, shard_.loop.random()));
    began_ = shard_.loop.now();
    Object promise = promise_for(ballot, shard_.latest_time());
    const bool promised = co_await ask_owners(ballot, promise, "");
    co_await check_vacant();
    if (!promised || is_outranked(ballot, known_.clock)) co_return std::optional<Object>();

    Object value = known_;
    value.merge(std::move(promise));
    const std::string cause =
        co_await context_.replica->draft_claim(key(), guarded().put, ballot, request_.requester, value);
    if (is_stale()) co_return std::optional<Object>();
    proposed_.push_back(value.siblings.front().dot);
    const bool accepted = co_await ask_owners(proposed_.back(), value, cause);
    co_return accepted ? std::optional(std::move(value)) : std::nullopt;
  }

  Async<bool> ask_owners(Dot proposed, const Object& object, std::string_view cause) {
    VoteOnClaim request{key(), proposed, object, std::string(cause)};
    Poll poll = co_await poll_owners(shard_, std::move(request), deadline_);
    known_.merge(std::move(poll.held));
    co_return poll.granted;
  }

  // A value of one of this claim's earlier ballots is no obstacle: the next replaces it. A claim also replaces every
  // tombstone, so one of those is an obstacle to a put that must keep it.
  [[nodiscard]] Status check_vacant() const {
    const auto is_anothers = [this](const Sibling& s) {
      return !s.is_tombstone(shard_.earliest_time()) && std::ranges::count(proposed_, s.dot) == 0;
    };
    const bool would_undo_delete = guarded().put.keep_tombstones && holds_delete(known_);
    if (std::ranges::none_of(known_.siblings, is_anothers) && !would_undo_delete) return Ok{};
    return Error{ErrorCode::conflict, "another write of " + describe(key()) + " came first"};
  }

  // By then the key may have been deleted, and its ballots removed with its tombstone.
  [[nodiscard]] bool is_stale() const { return shard_.loop.now() - began_ > max_message_age(shard_.options); }

  // An ordinary write of what was chosen meets the client's own quorum, leaves hints and tells those who follow writes.
  Async<WriteResult> announce(Object chosen) {
    Status able = context_.replica->can_apply(RoomFor::new_data);
    if (is_stale()) able = Error{ErrorCode::timeout, "timeout"};
    if (!able)
      co_return Error{ErrorCode::outcome_unknown, "the write may not have met its quorum: " + able.error().message};
    request_.mutation = Absorb{std::move(chosen)};
    request_.timeout = deadline_ - shard_.loop.now();
    Async<WriteResult> writing(std::bind_front(write_here, std::ref(context_), std::move(request_)));
    co_return co_await std::move(writing);
  }

  CoordinatorContext& context_;
  ShardContext& shard_;
  WriteRequest request_;
  Instant deadline_;
  Instant began_;              // The latest ballot.
  Object known_;               // The merge of all that owners have shown.
  std::vector<Dot> proposed_;  // Its own values, which some owner may hold.
};

}  // namespace

void Claims::add(WriteRequest request, Callback<WriteResult> done) {
  const ObjectKey key = request.key;
  if (queues_.add({std::move(request), context_.shard.loop.now(), std::move(done)})) propose_next(key);
}

void Claims::propose_next(const ObjectKey& key) {
  if (queues_.of(key).empty()) return queues_.remove(key);
  WaitingWrite& next = queues_.of(key).front();
  const auto proposer = std::make_shared<Proposer>(context_, std::move(next.request), next.deadline);
  proposer->run().then([this, key, proposer, done = std::move(next.done)](Result<WriteResult> result) {
    context_.shard.loop.post([this, key] {
      queues_.of(key).pop_front();
      propose_next(key);
    });
    done(std::move(result));
  });
}

}  // namespace kindred
