#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "node/view/config.h"

// A frame between nodes is a version byte, a FrameKind byte, a Stamp, and what that kind carries. Only that
// last part may differ between versions, so any two releases can tell each other which versions they speak.
namespace kindred {

struct ProtocolRange {
  std::uint8_t oldest = 0;
  std::uint8_t newest = 0;

  [[nodiscard]] bool contains(std::uint8_t version) const { return oldest <= version && version <= newest; }
  [[nodiscard]] std::optional<std::uint8_t> newest_shared_with(ProtocolRange other) const {
    const std::uint8_t version = std::min(newest, other.newest);
    return contains(version) && other.contains(version) ? std::optional(version) : std::nullopt;
  }
};

// A node writes in its oldest version until it has a peer's Introduction, and then in the newest that both speak.
inline constexpr ProtocolRange kPeerProtocols{1, 2};

// Before this version a node took all of a peer's frames for one numbered sequence.
inline constexpr std::uint8_t kFirstVersionWithLoops = 2;

enum class FrameKind : std::uint8_t {
  hello = 1,            // A Hello.
  envelopes = 2,        // The frame's number, then any number of Envelopes.
  greeting = 3,         // Between clusters: a Greeting.
  remote_envelope = 4,  // Between clusters: one Envelope, whose body is compressed.
  versions = 5,         // Nothing. It answers an Introduction that came in a version which its receiver does not speak.
};

struct Introduction {
  ProtocolRange speaks;
  std::string name;
  std::string address;
};

// A reading of one node's steady clock, which only that run of that node can interpret.
struct ClockReading {
  std::uint64_t run = 0;  // Random, and new at each start.
  Instant time{};
};

// Says who sent a frame, and how old it can be at most: it was sent after its sender had seen `echo`. That bound
// needs no synchronised clocks.
struct Stamp {
  ClusterId cluster{};  // Zero from a node that has none yet.
  NodeId from{};
  NodeId to{};  // Zero if the sender knows only an address.
  ClockReading sent;
  ClockReading echo;                   // The receiver's.
  std::optional<Introduction> sender;  // In heartbeats, and frames of the kind `versions`.
  std::uint64_t number = 0;            // Of a remote_envelope. Zero if the frame has none.
  std::uint8_t loop = 0;               // The sender's. Each numbers its own frames.
};

// Recognises repeats among numbered frames that may come out of order.
class SequenceWindow {
 public:
  // False for a number that was seen before, or is too far behind to tell. Zero is no number, and passes.
  bool admit(std::uint64_t number) {
    if (number == 0) return true;
    constexpr std::uint64_t kWidth = 64;
    if (number > highest_) {
      seen_ = number - highest_ < kWidth ? seen_ << (number - highest_) : 0;
      highest_ = number;
    }
    if (highest_ - number >= kWidth) return false;
    const std::uint64_t bit = std::uint64_t{1} << (highest_ - number);
    const bool fresh = (seen_ & bit) == 0;
    seen_ |= bit;
    return fresh;
  }

 private:
  std::uint64_t highest_ = 0;
  std::uint64_t seen_ = 0;  // Bit n is for highest_ - n.
};

}  // namespace kindred
