#include "mdc_repl/replication/cluster_destination.h"

#include <utility>

#include "base/ascii.h"
#include "base/text.h"

namespace kindred::replication {
namespace {

constexpr std::string_view kOwedPrefix = "cluster/";
constexpr std::string_view kRefusedPrefix = "refused/";
constexpr Duration kAvoidAfterFailure = std::chrono::seconds(3);

// Slow start after a connection: the whole cluster's bytes a second, and how they double.
constexpr std::uint64_t kRampStartBytes = 8 * kMiB;
constexpr Duration kRampDoubling = std::chrono::milliseconds(500);
constexpr std::int64_t kRampSteps = 8;

std::string name_for(std::string_view prefix, ClusterId cluster) {
  return std::string(prefix) + std::to_string(static_cast<std::uint64_t>(cluster));
}

}  // namespace

std::optional<ClusterId> destination_cluster(std::string_view name) {
  if (!name.starts_with(kOwedPrefix) && !name.starts_with(kRefusedPrefix)) return std::nullopt;
  return ClusterId{parse_integer<std::uint64_t>(name.substr(name.find('/') + 1)).value_or(0)};
}

ClusterDestination::ClusterDestination(LinkedClusters& clusters, Store& store, Outbox& outbox, ClusterId cluster)
    : shard_(clusters.local()),
      clusters_(clusters),
      store_(store),
      outbox_(outbox),
      cluster_(cluster),
      outbox_name_(name_for(kOwedPrefix, cluster)),
      refused_name_(name_for(kRefusedPrefix, cluster)),
      throttle_(shard_.loop, 0) {}

const LinkSettings* ClusterDestination::link() const {
  const LinkedCluster* linked = clusters_.find(cluster_);
  return linked != nullptr && linked->outgoing ? &*linked->outgoing : nullptr;
}

Status ClusterDestination::open() const {
  if (opened_) return Ok{};
  if (link() == nullptr) return Error{ErrorCode::not_found, "the link has been removed"};
  if (link()->paused) return Error{ErrorCode::conflict, "the link is paused; `kindred replication resume` ends that"};
  if (!confirmed_by_member_)
    return Error{ErrorCode::unavailable, shard_.options.name + " waits to hear from another member"};
  return Error{ErrorCode::unavailable, shard_.options.name + " reaches no member of the other cluster"};
}

bool ClusterDestination::refresh() {
  // Only another member can tell that a data folder was rolled back, and holds values that were deleted long ago.
  const ClusterView& view = *shard_.view;
  confirmed_by_member_ = view.ready() && (confirmed_by_member_ || view.up.size() > 1 || view.all_up());
  const bool was_open = opened_.has_value();
  if (link() == nullptr || link()->paused || !confirmed_by_member_ || !clusters_.first_member_up(cluster_)) {
    opened_.reset();
  } else if (!was_open) {
    opened_ = shard_.loop.now();
    problem_.clear();
  }
  set_rate();
  return opened_ && !was_open;
}

void ClusterDestination::set_rate() {
  if (!opened_ || link() == nullptr) return;
  std::uint64_t rate = link()->bytes_per_second;
  if (const std::int64_t step = (shard_.loop.now() - *opened_) / kRampDoubling; step < kRampSteps) {
    rate = std::min(rate == 0 ? UINT64_MAX : rate, kRampStartBytes << step);
  }
  const std::uint64_t senders = std::max<std::uint64_t>(shard_.view->up.size(), 1) * shard_.store_count;
  throttle_.set_rate(rate == 0 ? 0 : std::max<std::uint64_t>(rate / senders, 1));
}

Sender ClusterDestination::sender() { return {clusters_.remote(), store_, throttle_, shared_from_this()}; }

std::optional<ClusterDestination::Owner> ClusterDestination::owner_of(Arc arc, std::size_t copies) const {
  if (link() == nullptr) return std::nullopt;
  const ClusterConfig& config = clusters_.find(cluster_)->config;
  const std::span<const Seat> seats = config.placement.layout.owners(arc, copies);
  std::optional<Owner> avoided;
  for (std::uint32_t rank = 0; rank < seats.size(); ++rank) {
    const Member* member = config.member(seats[rank]);
    if (member == nullptr || !clusters_.remote().view->is_up(member->id)) continue;
    const Owner owner{{member->id, arc % member->shards}, rank};
    const auto until = avoided_until_.find(member->id);
    if (until == avoided_until_.end() || until->second <= shard_.loop.now()) return owner;
    if (!avoided || until->second < avoided_until_.at(avoided->shard.node)) avoided = owner;
  }
  return avoided;
}

void ClusterDestination::note_failure(NodeId node, const Error& error) {
  avoided_until_[node] = shard_.loop.now() + kAvoidAfterFailure;
  problem_ = error.message;
}

void ClusterDestination::offer(Arc arc, std::vector<VersionId> versions, Callback<std::vector<std::uint32_t>> done) {
  if (const Status status = open(); !status) return done(status.error());
  const std::optional<Owner> owner = owner_of(arc);
  if (!owner) return done(Error{ErrorCode::unavailable, "no owner in the other cluster answers"});
  member_as_destination(clusters_.remote(), owner->shard.node)->offer(arc, std::move(versions), std::move(done));
}

Result<Target> ClusterDestination::target_for(const ObjectKey& key) const {
  const ClusterConfig& config = clusters_.find(cluster_)->config;
  if (key.bucket.type != kDefaultType && !config.types.contains(key.bucket.type)) {
    return Error{ErrorCode::unknown_type, "the other cluster has not created bucket type " + quote(key.bucket.type)};
  }
  const std::optional<Owner> owner = owner_of(config.arc_of(key), config.placement.copies.of(key.bucket));
  if (!owner) return Error{ErrorCode::unavailable, "every owner of " + describe(key) + " is down in the other cluster"};
  return owner->shard;
}

void ClusterDestination::deliver(const ObjectKey& key, std::string_view object, Callback<Ok> done) {
  if (const Status status = open(); !status) return done(status);
  const Result<Target> target = target_for(key);
  if (!target) {
    problem_ = target.error().message;
    ++deferrals_;
    on_deferred_(outbox_.owe(outbox_name_, key).since);
    return done(Ok{});
  }
  std::shared_ptr<Batches> batches = batches_.lock();
  if (!batches) {
    batches_ = batches = std::make_shared<Batches>();
    shard_.loop.post([this, batches, loaded = shard_.loop.now()] {
      batches_.reset();
      set_rate();
      for (const auto& [to, batch] : *batches) ship(to, batch, loaded);
    });
  }
  std::shared_ptr<Batch>& batch = (*batches)[*target];
  if (!batch) batch = std::make_shared<Batch>();
  batch->shipment.revive_deleted = reviving_ > 0;
  batch->shipment.objects.push_back({key, std::string(object)});
  batch->waiting.push_back(std::move(done));
}

void ClusterDestination::ship(Target to, const std::shared_ptr<Batch>& batch, Instant loaded) {
  const auto finish = [batch](const Status& status) {
    for (const Callback<Ok>& done : batch->waiting) done(status);
  };
  const auto answered = [this, to, batch, finish](const Result<std::vector<Rejection>>& rejections) {
    rejections ? record_reply(*batch, *rejections) : note_failure(to.node, rejections.error());
    finish(rejections ? Status(Ok{}) : rejections.error());
  };
  // Only durable writes are sent. One that a crash then lost here would stay in the destination as a sibling for ever.
  store_.when_durable(Durability::configured, [this, to, batch, loaded, finish, answered](Status durable) {
    // Tombstone removal assumes that no value is in flight for longer, so a later one could revive a deleted key.
    if (shard_.loop.now() - loaded > kLongestHold) durable = Error{ErrorCode::timeout, "the disk is too slow"};
    durable ? clusters_.remote().rpc.call(to, batch->shipment, answered) : finish(durable);
  });
}

void ClusterDestination::record_reply(const Batch& batch, const std::vector<Rejection>& rejections) {
  const std::vector<ShippedObject>& objects = batch.shipment.objects;
  problem_.clear();
  if (backlog(refused_name_) == 0) refusals_.clear();  // Their link was removed.
  std::erase_if(refusals_, [this](const auto& refusal) { return !store_.group_of(refusal.first.bucket).replicated; });
  objects_sent_ += objects.size();
  for (const ShippedObject& shipped : objects) {
    bytes_sent_ += shipped.object.size();
    refusals_.erase(shipped.key);
  }
  for (const auto& [position, reason] : rejections) {
    if (position >= objects.size()) continue;
    ++deferrals_;
    outbox_.owe(refused_name_, objects[position].key);
    if (refusals_.size() < kRefusalsNamed) refusals_[objects[position].key] = reason;
  }
}

std::uint64_t ClusterDestination::backlog(const std::string& name) const {
  const auto entries = outbox_.backlog().find(name);
  return entries == outbox_.backlog().end() ? 0 : entries->second;
}

void ClusterDestination::add_figures(FeedFigures& figures) const {
  figures.pending += backlog(outbox_name_);
  figures.refused = backlog(refused_name_);
  for (const auto& [key, reason] : refusals_) {
    if (figures.refused > 0) figures.refusals.push_back({key, reason});
  }
  figures.objects_sent = objects_sent_;
  figures.bytes_sent = bytes_sent_;
  if (const Status status = open(); !status && !link()->paused) {
    figures.problem = status.error().message;
  } else if (figures.pending > 0) {
    figures.problem = problem_;
  }
}

}  // namespace kindred::replication
