// The record codec, through the messages that peers send, and what is then done with the ones that have rules.
#include <array>

#include "mdc_repl/replication/definitions.h"
#include "mdc_repl/replication/intake.h"
#include "mdc_repl/replication/settlement_request.h"
#include "node/cluster/hello.h"
#include "node/peer/control_messages.h"
#include "node/peer/frame.h"
#include "node/replica/messages.h"
#include "node/scan/shard_scan.h"
#include "ring/planner.h"
#include "test/fuzz/target.h"

namespace kindred::fuzz {
namespace {

void use(const auto& /*message*/) {}

void use(const Object& object) {
  Object merged = object;
  require(!merged.merge(object) && merged == object, "merging an object with itself changes nothing");
  Object other_way = sample_object();
  merged.merge(other_way);
  other_way.merge(object);
  require(merged.well_formed(), "a merge is well formed");
  require(merged.clock == other_way.clock &&
              std::ranges::equal(merged.siblings, other_way.siblings, {}, &Sibling::dot, &Sibling::dot),
          "a merge keeps the same dots in either order");
}

void use(const Hello& hello) {
  if (!hello.config) return;
  const ClusterConfig& config = *hello.config;
  const Arc arc = config.arc_of(sample_key());
  require(!config.target().owners(sample_key().bucket, arc).empty(), "every key has an owner");
  for (const Seat seat : config.placement.layout.preference_list(arc)) std::ignore = config.sources_of_gain(seat, arc);
}

template <typename Message>
void test_message(std::string_view bytes) {
  const Result<Message> message = codec::decode<Message>(bytes);
  if (!message) return;
  const std::string encoded = codec::encode(*message);
  const Result<Message> again = codec::decode<Message>(encoded);
  require(again && codec::encode(*again) == encoded, "a message is read as it was written");
  use(*message);
}

// Starts the seeds with a message of each type that has only defaults.
template <typename... Messages>
struct MessageTypes {
  static constexpr std::array kTests{test_message<Messages>...};

  static Seeds seeds() {
    std::size_t choice = 0;
    return {with_choice(choice++, codec::encode(Messages{}))...};
  }
};

using PeerTypes =
    MessageTypes<Object, Hello, Envelope, Stamp, MergeCopy, CopyReport, ChangeSettings, ChangeType, ScanShard,
                 ShardListing, RemoveTombstones, replication::Shipment, replication::GetDigests,
                 replication::Definitions, replication::SettlementRequest, replication::SettlementReply>;

void test_peer_messages(std::string_view input) {
  const std::size_t choice = take_choice(input, PeerTypes::kTests.size());
  PeerTypes::kTests[choice](input);
}

Seeds peer_message_seeds() {
  const SeatInZone seats[] = {{Seat{1}, "a"}};
  const Member member{NodeId{9}, Seat{1}, "n1", "a", "127.0.0.1:8187"};
  const Placement placement{plan_layout({}, seats), {{{sample_key().bucket, 5}}}};
  const Hello hello{.cluster_name = "na1",
                    .sender = {member},
                    .config = ClusterConfig{.version = 3,
                                            .members = {member},
                                            .placement = placement,
                                            .phase = MovePhase::filling,
                                            .other = placement,
                                            .types = {{"chat", {{{"allow_mult", "true"}}, 2}}}},
                    .settings = Settings{{{{"bucket", "chat"}, {1, "3"}}}}};
  Seeds seeds = PeerTypes::seeds();
  seeds.push_back(with_choice(0, codec::encode(sample_object())));
  seeds.push_back(with_choice(1, codec::encode(hello)));
  return seeds;
}

}  // namespace

const Target kPeerMessages{"peer_messages", peer_message_seeds, test_peer_messages};

}  // namespace kindred::fuzz
