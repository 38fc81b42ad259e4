#include "node/runtime/real/peer_link.h"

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

PeerLink::PeerLink(zmq::context_t& context, const std::string& address, std::uint64_t max_queued_bytes)
    : socket_(context, zmq::socket_type::dealer),
      max_queued_bytes_(max_queued_bytes),
      queued_bytes_(std::make_shared<std::atomic<std::uint64_t>>(0)) {
  socket_.set(zmq::sockopt::linger, 0);
  socket_.set(zmq::sockopt::immediate, true);  // Queue only on a live connection, and drop the queue with it.
  socket_.set(zmq::sockopt::sndhwm, kMaxQueuedFrames);
  socket_.set(zmq::sockopt::ipv6, address.starts_with('['));

  // Nothing is ever read from this socket, so the other end must not be able to fill it.
  socket_.set(zmq::sockopt::rcvhwm, 1);
  socket_.set(zmq::sockopt::maxmsgsize, std::int64_t{4096});

  // Left alone, TCP backs off for minutes during a partition, and is as slow to notice its end. These are in ms.
  socket_.set(zmq::sockopt::tcp_maxrt, 3000);
  socket_.set(zmq::sockopt::connect_timeout, 1000);
  socket_.set(zmq::sockopt::handshake_ivl, 5000);
  socket_.set(zmq::sockopt::reconnect_ivl, 20);
  socket_.set(zmq::sockopt::reconnect_ivl_max, 160);
  socket_.connect("tcp://" + address);
}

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
    if (!too_old && zmq_msg_send(next.message.handle(), socket_.handle(), ZMQ_DONTWAIT) < 0) return;
  }
}

}  // namespace kindred
