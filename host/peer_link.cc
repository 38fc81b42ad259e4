#include "host/peer_link.h"

namespace kindred {
namespace {

constexpr Duration kLongestWait = std::chrono::seconds(1);
constexpr int kMaxQueuedFrames = 10'000;

// Owns a frame until ZeroMQ has written or dropped it.
struct OwnedFrame {
  std::string bytes;
  QueueMeter queued_bytes;
};

void release_frame(void* /*data*/, void* hint) {
  const std::unique_ptr<OwnedFrame> owned(static_cast<OwnedFrame*>(hint));
  *owned->queued_bytes -= owned->bytes.size();
}

}  // namespace

PeerLink::PeerLink(Dialler dialler, QueueMeter meter, std::uint64_t max_queued_bytes)
    : dialler_(std::move(dialler)), max_queued_bytes_(max_queued_bytes), queued_bytes_(std::move(meter)) {}

void PeerLink::send(std::string frame, Instant now) {
  if (*queued_bytes_ < max_queued_bytes_ && waiting_.size() < kMaxQueuedFrames) {
    *queued_bytes_ += frame.size();
    auto* owned = new OwnedFrame{std::move(frame), queued_bytes_};
    waiting_.push_back({zmq::message_t(owned->bytes.data(), owned->bytes.size(), release_frame, owned), now});
  }
  flush(now);
}

void PeerLink::flush(Instant now) {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    Waiting& next = waiting_.front();
    const bool too_old = now - next.since > kLongestWait;
    if (!too_old && !dialler_.send(next.message)) return;
  }
}

}  // namespace kindred
