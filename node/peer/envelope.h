#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "base/shared_bytes.h"
#include "node/view/options.h"
#include "ring/layout.h"

namespace kindred {

// Each request struct has a number of its own as `kKind`. docs/formats.md lists the ranges.
enum class MessageKind : std::uint16_t {
  reply = 0,
  error = 1,
  peer_lost = 2,  // Never sent: tells a shard that the calls it made to a node will get no answer.
};

// One request or reply between two shards, on one node or on two.
struct Envelope {
  NodeId peer{};  // The other node: where it goes, and on arrival where it came from.
  MessageKind kind{};
  std::uint32_t slot = 0;  // Names the receiver's shard: see shard_at().
  std::uint32_t reply_slot = 0;
  std::uint64_t call = 0;
  std::uint64_t config_version = 0;  // What the sender knew.
  SharedBytes body;                  // On arrival, part of its frame.
  bool can_wait = false;             // Nobody is held up by this request, or by its reply.

  [[nodiscard]] bool is_request() const { return kind != MessageKind::reply && kind != MessageKind::error; }
};

// An envelope inside a node. Between its own shards, the message itself may take the place of the body.
struct Parcel : Envelope {
  std::shared_ptr<void> value;
};

// One of the two.
struct Payload {
  SharedBytes bytes;
  std::shared_ptr<void> value;
};

// A slot below kArcCount is an arc or the index of a store, and names the shard that holds it. Other nodes know only
// those. A node names each of its own shards, with a store or without, by a slot above them.
[[nodiscard]] constexpr std::uint32_t own_slot(std::uint32_t shard) { return kArcCount + shard; }
[[nodiscard]] constexpr std::size_t shard_at(std::uint32_t slot, std::size_t stores, std::size_t shards) {
  return slot < kArcCount ? slot % stores : (slot - kArcCount) % shards;
}

// A frame that may be older than this is discarded, so that a late copy of a value cannot outlive its tombstone.
[[nodiscard]] inline Duration max_message_age(const NodeOptions& options) {
  return std::clamp<Duration>(options.tombstone_grace / 2, std::chrono::seconds(2), std::chrono::seconds(10));
}

// How long a message may then wait for its receiver to learn the sender's configuration.
inline constexpr Duration kLongestHold = std::chrono::seconds(1);

}  // namespace kindred
