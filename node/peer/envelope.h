#pragma once

#include <algorithm>
#include <cstdint>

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
  std::uint32_t slot = 0;  // An arc or a shard's index. The receiver's shard is this modulo its number of shards.
  std::uint32_t reply_slot = 0;
  std::uint64_t call = 0;
  std::uint64_t config_version = 0;  // What the sender knew.
  SharedBytes body;                  // On arrival, part of its frame.
  bool can_wait = false;             // Nobody is held up by this request, or by its reply.

  [[nodiscard]] bool is_request() const { return kind != MessageKind::reply && kind != MessageKind::error; }
};

// A frame that may be older than this is discarded, so that a late copy of a value cannot outlive its tombstone.
[[nodiscard]] inline Duration max_message_age(const NodeOptions& options) {
  return std::clamp<Duration>(options.tombstone_grace / 2, std::chrono::seconds(2), std::chrono::seconds(10));
}

// How long a message may then wait for its receiver to learn the sender's configuration.
inline constexpr Duration kLongestHold = std::chrono::seconds(1);

}  // namespace kindred
