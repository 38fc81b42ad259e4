#include "test/sim/world/receiver.h"

#include "delivery/archive.h"
#include "delivery/delivery.h"
#include "node/extension.h"
#include "node/shard.h"
#include "test/sim/checks/copies.h"
#include "test/sim/world/failure.h"

namespace kindred::sim {
namespace {

constexpr const char* kDestination = "outside";

delivery::JobStore store_of(Shard& shard) {
  return {shard.context(), shard.coordinator(), shard.scanner(), kDestination};
}

}  // namespace

class Receiver::Sender final : public delivery::Courier, public delivery::Channel {
 public:
  Sender(Receiver& receiver, ShardContext& shard, Duration timeout = {})
      : receiver_(receiver), shard_(shard), timeout_(timeout) {}

  std::unique_ptr<Channel> open(const delivery::Destination& destination) override {
    return std::make_unique<Sender>(receiver_, shard_, destination.policy.timeout);
  }

  void post(const delivery::Job& job, std::uint32_t /*attempt*/, Callback<delivery::Answer> done) override {
    const Reaction reaction = receiver_.react(job);
    receiver_.arrivals.push_back({receiver_.scheduler_->now(), shard_.options.name, job, reaction.answer.status});
    receiver_.scheduler_->note(shard_.options.name,
                               fmt::format("posts job {}: {}", job.id.text(), reaction.answer.status));
    shard_.loop.after(std::min(reaction.delay, timeout_), [reaction, late = reaction.delay > timeout_, done] {
      late ? done(Error{ErrorCode::outcome_unknown, "no answer in time"}) : done(reaction.answer);
    });
  }

 private:
  Receiver& receiver_;
  ShardContext& shard_;
  Duration timeout_;
};

ClusterSpec Receiver::served_by(ClusterSpec spec) {
  spec.extension = [this](Node& node, Host&) {
    return std::make_shared<delivery::Delivery>(node.extension_points(), [&](std::size_t shard) {
      return std::make_unique<Sender>(*this, node.shard(shard).context());
    });
  };
  return spec;
}

std::map<delivery::JobId, std::size_t> Receiver::successes() const {
  std::map<delivery::JobId, std::size_t> counts;
  for (const Arrival& arrival : arrivals) {
    if (arrival.status == 200) ++counts[arrival.job.id];
  }
  return counts;
}

Request<Ok> defining_destination(delivery::Policy policy) {
  return [=](Node&, Shard& shard, Callback<Ok> done) {
    delivery::define_destination(shard.context(), {.name = kDestination, .policy = policy}, std::move(done));
  };
}

Request<delivery::Receipt> submitting_job(std::string source, std::string payload, std::string idempotency_key) {
  return [=](Node&, Shard& shard, Callback<delivery::Receipt> done) {
    delivery::submit(shard.context(), {kDestination, {.source = source, .payload = payload}, idempotency_key},
                     std::move(done));
  };
}

Request<delivery::DestinationStatus> describing_destination() {
  return [](Node&, Shard& shard, Callback<delivery::DestinationStatus> done) {
    delivery::describe_destination(shard.context(), kDestination, std::move(done));
  };
}

Request<delivery::Trail> tracing_job(delivery::JobId id) {
  return
      [=](Node&, Shard& shard, const Callback<delivery::Trail>& done) { find_trail(store_of(shard), id).then(done); };
}

Request<std::uint64_t> replaying_jobs() {
  return [](Node&, Shard& shard, const Callback<std::uint64_t>& done) { replay(store_of(shard), {}).then(done); };
}

std::size_t stored_batches(Cluster& cluster) {
  std::size_t count = 0;
  for (Machine* member : cluster.members()) {
    if (!member->running()) continue;
    const auto copies = copies_on(*member);
    if (!copies) throw Failure(member->name() + " cannot read its store: " + copies.error().message);
    for (const auto& [key, object] : *copies) {
      if (key.bucket.name.starts_with(delivery::Batch::kBucketPrefix) && object.has_live_sibling(WallTime())) ++count;
    }
  }
  return count;
}

}  // namespace kindred::sim
