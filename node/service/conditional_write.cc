#include "node/service/conditional_write.h"

#include "crdt/claim.h"
#include "node/coordinator/coordinator.h"
#include "node/service/request_options.h"
#include "node/service/service.h"
#include "node/view/addresses.h"
#include "ring/layout.h"

namespace kindred {
namespace {

// Each refusal means that another write went through, which usually settles the matter.
constexpr int kMostAttempts = 20;

struct Attempts {
  Service& service;
  ConditionalWrite request;
  Callback<WriteResult> done;
  Instant deadline;
  int made = 0;

  [[nodiscard]] Duration time_left() const { return deadline - service.shard().loop.now(); }
};

void read_first(const std::shared_ptr<Attempts>& attempts);

void write_if_unchanged(const std::shared_ptr<Attempts>& attempts, VectorClock read_clock, const ShownObject& read,
                        bool was_deleted) {
  WriteRequest write = attempts->request.write;
  GuardedPut guarded{std::get<Put>(std::move(write.mutation)), std::move(read_clock)};
  if (attempts->request.replace_all) guarded.put.context.join(guarded.read_clock);
  for (const Sibling& sibling : read.siblings) {
    if (!sibling.is_deleted()) guarded.read_live.push_back(sibling.dot);
  }
  const bool stands_beside_delete = guarded.put.keep_tombstones && was_deleted;  // A claim would replace it.
  guarded.is_claim = attempts->request.conditions.need_absence() && !stands_beside_delete &&
                     all_vote_on_claims(*attempts->service.shard().view);
  write.mutation = std::move(guarded);
  write.timeout = attempts->time_left();
  const auto judge = [attempts](Result<WriteResult> written) {
    const bool outdated = !written && written.error().code == ErrorCode::conflict;
    if (!outdated || ++attempts->made == kMostAttempts) return attempts->done(std::move(written));

    // The write that got in first may have reached only the first owner, so read from all of them.
    attempts->request.read.quorum.r = kMaxCopies;
    attempts->request.read.quorum.sloppy = true;
    attempts->request.read.timeout = attempts->time_left();
    read_first(attempts);
  };
  attempts->service.coordinator().write(std::move(write), judge);
}

void read_first(const std::shared_ptr<Attempts>& attempts) {
  attempts->service.coordinator().read(attempts->request.read, [attempts](Result<ReadResult> found) {
    const ConditionalWrite& request = attempts->request;
    const ObjectKey& key = request.write.key;
    if (!found) return attempts->done(found.error());
    if (found->minority) return attempts->done(too_few_owners_answered(key));
    VectorClock clock = found->object.clock;
    const bool was_deleted = holds_delete(found->object);
    const WallTime now = attempts->service.shard().earliest_time();
    const ShownObject current = show(key, std::move(found->object), request.keep_siblings, now);
    if (Status holds = check_conditions(request.conditions, key, current); !holds) return attempts->done(holds.error());
    if (attempts->time_left() <= Duration::zero()) return attempts->done(Error{ErrorCode::timeout, "timeout"});
    write_if_unchanged(attempts, std::move(clock), current, was_deleted);
  });
}

}  // namespace

void write_conditionally(Service& service, ConditionalWrite request, Callback<WriteResult> done) {
  const Instant deadline = service.shard().loop.now() + request.write.timeout;
  read_first(std::make_shared<Attempts>(Attempts{service, std::move(request), std::move(done), deadline}));
}

}  // namespace kindred
