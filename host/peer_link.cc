#include "host/peer_link.h"

namespace kindred {
namespace {

constexpr Duration kLongestWait = std::chrono::seconds(1);
constexpr int kMaxQueuedFrames = 10'000;

// Owns a frame until ZeroMQ has written or dropped it.
struct Loan {
  std::string bytes;
  std::shared_ptr<std::atomic<std::uint64_t>> queued_bytes;
};

void end_loan(void* /*data*/, void* hint) {
  const std::unique_ptr<Loan> loan(static_cast<Loan*>(hint));
  *loan->queued_bytes -= loan->bytes.size();
}

}  // namespace

PeerLink::PeerLink(Dialler dialler, std::uint64_t max_queued_bytes)
    : dialler_(std::move(dialler)),
      max_queued_bytes_(max_queued_bytes),
      queued_bytes_(std::make_shared<std::atomic<std::uint64_t>>(0)) {}

void PeerLink::send(std::string frame, Instant now) {
  if (*queued_bytes_ < max_queued_bytes_ && waiting_.size() < kMaxQueuedFrames) {
    *queued_bytes_ += frame.size();
    auto* loan = new Loan{std::move(frame), queued_bytes_};
    waiting_.push_back({zmq::message_t(loan->bytes.data(), loan->bytes.size(), end_loan, loan), now});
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
