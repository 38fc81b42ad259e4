#include "node/replica/replica.h"

#include <algorithm>
#include <charconv>

#include "node/peer/rpc.h"
#include "node/replica/actors.h"
#include "node/replica/causes.h"
#include "node/view/moves.h"
#include "ring/quorum.h"

namespace kindred {
namespace {

constexpr std::string_view kMemberPrefix = "member/";

// The last of this actor's writes that the client says it has seen.
std::uint64_t claimed_by(const Mutation& mutation, ActorId actor) {
  const Put* put = put_in(mutation);
  return put != nullptr ? put->context.counter_of(actor) : 0;
}

}  // namespace

// An actor may issue a dot only while its store holds all that it wrote to the key before. Otherwise the new clock
// would cover a sibling that the write never saw, and merging would drop it. Whenever that is in doubt, the replica
// becomes a new actor.
Replica::Replica(ShardContext& shard, Store& store, Outbox& outbox, const DocumentRules& documents)
    : shard_(shard), store_(store), outbox_(outbox), documents_(documents) {
  renew_actor();
  store_.on_rewound([this] { renew_actor(); });
  shard_.view.subscribe([this](const ClusterView& before) {
    if (before.config->move_began_in != shard_.view->config->move_began_in) renew_actor();
    // A counter keeps one total for each actor. Under a new one, what is counted here while the node is cut off stays
    // apart from the old total, which a delete on the other side removes.
    if (before.majority_up() && !shard_.view->majority_up()) renew_actor();
  });

  serve_votes();
  shard_.rpc.serve<ReadCopy>([this](NodeId, ReadCopy request, Callback<CopyReport> reply) {
    if (Result<CopyReport> warm = report(request.key, request.with_object, request.most_bytes); !is_cold(warm))
      return reply(std::move(warm));
    const auto again = [this, request = std::move(request)] {
      return report(request.key, request.with_object, request.most_bytes);
    };
    store_.fetching<CopyReport>(again).then(std::move(reply));
  });
  shard_.rpc.serve<MergeCopy>([this](NodeId, MergeCopy request, Callback<Ok> reply) {
    const Status merged = merge(request);
    if (merged) return store_.when_durable(request.durability, std::move(reply));
    if (!is_cold(merged)) return reply(merged);
    const auto object = std::make_shared<std::string>(request.object);
    request.object = *object;
    const auto confirm = [this, durability = request.durability, reply](Ok) { store_.when_durable(durability, reply); };
    store_.fetching<Ok>([this, object, request] { return merge(request); }).then(on_success<Ok>(reply, confirm));
  });
}

void Replica::renew_actor() {
  actor_ = new_actor(shard_.view->self, shard_.loop.random());
  counter_ = 0;
}

Status Replica::can_apply(RoomFor purpose) const {
  const ClusterView& view = *shard_.view;
  // A member that is about to leave may already have reported that it holds nothing.
  if (!view.ready() || (!view.config->other && !has_seat(view.config->placement, view.seat))) {
    return Error{ErrorCode::unavailable, view.name_of(view.self) + " is starting or leaving"};
  }
  if (store_.halted()) return Error{ErrorCode::unavailable, "the store is being set aside"};
  return store_.has_room(purpose);
}

Result<OpenCopy> Replica::open_for(const ObjectKey& key, const std::function<bool(const OpenCopy&)>& needs_values) {
  Result<OpenCopy> copy = store_.open_copy(key, Detail::outline);
  return copy && copy->stored.is_outline && needs_values(*copy) ? store_.open_copy(key, Detail::values)
                                                                : std::move(copy);
}

// Only a made-up clock is ahead of the actor. Following it could wrap the counter that all keys share.
void Replica::renew_actor_if_outrun(const Object& object, const Mutation& mutation) {
  if (std::max(object.clock.counter_of(actor_), claimed_by(mutation, actor_)) > counter_) renew_actor();
}

Result<std::optional<AppliedWrite>> Replica::apply(const ObjectKey& key, Mutation& mutation, ClusterId origin,
                                                   const Requester& requester) {
  Result<OpenCopy> copy = open_for(key, [this, &mutation](const OpenCopy& held) {
    if (is_costly(mutation, held.object, held.stored.bytes())) return false;
    // Past the limit, a write is judged by whether it makes the object larger.
    return !replaces_all(mutation, held.object) || held.stored.bytes() > shard_.options.limits.max_object_bytes;
  });
  if (!copy) return copy.error();
  if (is_costly(mutation, copy->object, copy->stored.bytes())) return std::optional<AppliedWrite>();
  ++shard_.counters.replica_writes;
  renew_actor_if_outrun(copy->object, mutation);
  const Issuer issuer{actor_,     counter_,      shard_.earliest_time(), shard_.options.limits, shard_.latest_time(),
                      documents_, requester.user};
  const Cause::Kind kind = kind_of_cause(mutation, origin != ClusterId{});
  const WallTime newest_before = newest_time(copy->object);
  const Arrival arrival = arrival_of(mutation);
  if (const Status applied = kindred::apply(key, std::move(mutation), issuer, copy->object); !applied) {
    return applied.error();
  }
  screen_(key, copy->object, arrival);
  AppliedWrite write{.encoded = codec::encode(copy->object)};
  const bool is_merge = kind == Cause::Kind::restore || kind == Cause::Kind::link;
  if (!is_merge || !copy->header || copy->header->version.digest != digest_of(key, copy->object)) {
    write.cause = cause_of_write(key, copy->object, kind, requester, newest_before, issuer.latest);
  }
  store_applied(key, *copy, write, origin);
  write.object = std::move(copy->object);
  return std::optional(std::move(write));
}

void Replica::store_applied(const ObjectKey& key, const OpenCopy& copy, const AppliedWrite& write, ClusterId origin) {
  warn_if_large(key, copy.object);
  store_.save(key, copy, write.encoded, write.cause);
  if (copy.object.siblings.empty()) return;  // The screen left nothing to tell of.
  for (const WriteListener& listener : write_listeners_) listener(key, copy, origin);
}

void Replica::warn_if_large(const ObjectKey& key, const Object& object) {
  const Limits& limits = shard_.options.limits;
  if (object.siblings.size() < limits.warn_siblings && object.size() < limits.warn_object_bytes) return;
  if (shard_.loop.now() < next_warning_) return;
  next_warning_ = shard_.loop.now() + std::chrono::milliseconds(10);
  shard_.log.warning("{} is large: {} bytes in {} siblings", describe(key), object.size(), object.siblings.size());
}

Replica::Arrival Replica::arrival_of(const Mutation& mutation) {
  return std::holds_alternative<Absorb>(mutation) ? Arrival::from_elsewhere : Arrival::from_client;
}

void Replica::hint(NodeId owner, const ObjectKey& key) { outbox_.owe(member_destination(owner), key); }

Result<CopyReport> Replica::report(const ObjectKey& key, bool with_object, std::uint64_t most_bytes) {
  const Result<std::optional<StoredCopy>> copy =
      store_.load(key, with_object ? Detail::values : Detail::outline, most_bytes);
  if (!copy) return copy.error();
  ++shard_.counters.replica_reads;
  store_.note_read();
  const ClusterView& view = *shard_.view;
  const Arc arc = view.config->arc_of(key);
  CopyReport report;
  const std::uint32_t copies = view.config->placement.copies.of(key.bucket);
  const bool owns = view.config->placement.rank(view.seat, arc) < copies;
  report.sure = owns && store_.state().is_sure(arc, copies);
  report.possibly_lost = owns && store_.state().possibly_lost.contains(arc, copies);
  if (*copy) {
    report.digest = (*copy)->header.version.digest;
    if (with_object && !(*copy)->is_outline) report.object = (*copy)->object;
    if (with_object && (*copy)->is_outline) report.withheld_bytes = (*copy)->bytes();
  }
  if (with_object) report.filled_at = store_.state().filled_at;
  return report;
}

Status Replica::merge(const MergeCopy& request) {
  Result<Object> incoming = codec::decode<Object>(request.object);
  if (!incoming) return incoming.error();
  const bool screened = screen_(request.key, *incoming, Arrival::from_member);
  if (incoming->siblings.empty()) return Ok{};
  if (Status room = store_.has_room(room_for(*incoming)); !room) return room;
  // An outline is enough if the copy is replaced whole, or if the merge cannot change it.
  Result<OpenCopy> copy = open_for(request.key, [&](const OpenCopy& held) {
    const bool is_repeat = held.object.clock == incoming->clock && held.object.erased == incoming->erased &&
                           held.header->version.digest == digest_of(request.key, *incoming);
    return incoming->has_lost_sibling() || !(incoming->supersedes(held.object) || is_repeat);
  });
  if (!copy) return copy.error();
  ++shard_.counters.replica_writes;
  const std::string repair = request.cause.empty() ? cause_of_repair(request.key, *incoming) : "";
  const std::string& cause = request.cause.empty() ? repair : request.cause;
  const WallTime sent = newest_time(*incoming);
  if (incoming->supersedes(copy->object)) {
    copy->object = std::move(*incoming);
    const std::string encoded_again = screened ? codec::encode(copy->object) : "";
    store_.save(request.key, *copy, screened ? encoded_again : request.object, cause);
  } else if (!copy->stored.is_outline && copy->object.merge(std::move(*incoming))) {
    const WallTime newest = std::min(newest_time(copy->object), shard_.latest_time());
    store_.save(request.key, *copy, codec::encode(copy->object),
                newest > sent ? cause_overtaken_at(cause, newest) : cause);
  }
  for (const NodeId owner : request.owed_to) hint(owner, request.key);
  return Ok{};
}

Status Replica::drop_copy(const ObjectKey& key, std::uint64_t digest) {
  Result<OpenCopy> copy = store_.open_copy(key, Detail::outline);
  if (!copy) return copy.error();
  if (!copy->header || copy->header->version.digest != digest) return Ok{};
  if (copy->object.clock.counter_of(actor_) > 0) renew_actor();
  copy->object = {};
  store_.save(key, *copy);
  return Ok{};
}

Status Replica::drop_tombstones(const ObjectKey& key, std::span<const Dot> dots) {
  const auto settled = [dots](const Sibling& s) { return std::find(dots.begin(), dots.end(), s.dot) != dots.end(); };
  Result<OpenCopy> copy =
      open_for(key, [&settled](const OpenCopy& held) { return !std::ranges::all_of(held.object.siblings, settled); });
  if (!copy) return copy.error();
  if (std::erase_if(copy->object.siblings, settled) == 0) return Ok{};
  ++shard_.counters.tombstones_removed;
  store_.save(key, *copy);
  return Ok{};
}

std::string member_destination(NodeId member) {
  return std::string(kMemberPrefix) + std::to_string(static_cast<std::uint64_t>(member));
}

std::optional<NodeId> destination_member(const std::string& destination) {
  if (!destination.starts_with(kMemberPrefix)) return std::nullopt;
  std::uint64_t id = 0;
  std::from_chars(destination.data() + kMemberPrefix.size(), destination.data() + destination.size(), id);
  return NodeId{id};
}

}  // namespace kindred
