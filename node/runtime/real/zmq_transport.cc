#include "node/runtime/real/zmq_transport.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>

#include "base/text.h"
#include "node/peer/frame.h"

namespace kindred {
namespace {

constexpr Duration kFlushInterval = std::chrono::milliseconds(10);
constexpr int kFramesPerTurn = 64;
constexpr std::uint64_t kCongestedBytes = 2 * kMiB;

std::string bypass_name(const std::string& address) { return "bypass " + address; }

// Merging never refuses an object, so siblings can take one well past the limit on writes.
std::uint64_t frame_limit(const Limits& limits) { return std::max(8 * limits.max_object_bytes, 256 * kMiB); }

}  // namespace

ZmqTransport::ZmqTransport(AsioLoop& loop, Log& log, const NodeOptions& options)
    : loop_(loop),
      log_(log),
      max_frame_bytes_(frame_limit(options.limits)),
      max_queued_bytes_(std::max(options.memory_bytes / 4, 2 * options.limits.max_object_bytes)),
      context_(1, 8192),
      inbound_(context_, zmq::socket_type::router),
      inbound_signal_(loop.io_context(), inbound_.get(zmq::sockopt::fd)) {
  inbound_.set(zmq::sockopt::linger, 0);
  inbound_.set(zmq::sockopt::backlog, 1024);
  inbound_.set(zmq::sockopt::rcvhwm, 256);
  inbound_.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(max_frame_bytes_));
  inbound_.set(zmq::sockopt::handshake_ivl, 5000);

  // Nothing is written on these connections, so only probes can tell that the other end has gone.
  inbound_.set(zmq::sockopt::tcp_keepalive, 1);
  inbound_.set(zmq::sockopt::tcp_keepalive_idle, 10);
  inbound_.set(zmq::sockopt::tcp_keepalive_intvl, 5);
  inbound_.set(zmq::sockopt::tcp_keepalive_cnt, 3);
}

ZmqTransport::~ZmqTransport() { inbound_signal_.release(); }

Status ZmqTransport::listen(const Address& address) {
  using boost::asio::ip::tcp;
  const auto failure = [&address](const std::string& cause) {
    return Error{ErrorCode::io, fmt::format("cannot listen for peers on {}: {}; choose another address with --peer",
                                            address.text(), cause)};
  };
  // ZeroMQ would take a host name for the name of an interface.
  boost::system::error_code error;
  const auto found =
      tcp::resolver(loop_.io_context()).resolve(address.is_ipv6() ? tcp::v6() : tcp::v4(), address.host, "0", error);
  if (error) return failure(error.message());
  const Address numeric{found.begin()->endpoint().address().to_string(), address.port};

  inbound_.set(zmq::sockopt::ipv6, address.is_ipv6());
  if (zmq_bind(inbound_.handle(), ("tcp://" + numeric.text()).c_str()) != 0) return failure(zmq_strerror(zmq_errno()));
  loop_.post([this] { receive_frames(); });
  return Ok{};
}

// ZMQ_FD signals only a change, so it may be waited on only after a receive has found nothing.
void ZmqTransport::receive_frames() {
  zmq::message_t part;
  for (int frames = 0; frames < kFramesPerTurn;) {
    if (zmq_msg_recv(part.handle(), inbound_.handle(), ZMQ_DONTWAIT) < 0) {
      if (zmq_errno() == EINTR) continue;
      inbound_signal_.async_wait(boost::asio::posix::stream_descriptor::wait_read,
                                 [this](boost::system::error_code /*error*/) { receive_frames(); });
      return;
    }
    if (part.more()) continue;  // The ROUTER's name for the connection.
    ++frames;
    if (receive_) receive_(part.to_string_view());
  }
  boost::asio::post(loop_.io_context(), [this] { receive_frames(); });
}

// A large object can hold a connection for longer than a peer may be silent, so hellos then go round it.
PeerLink& ZmqTransport::link_for(const std::string& address, std::string_view frame) {
  PeerLink& link = links_.try_emplace(address, context_, address, max_queued_bytes_).first->second;
  if (link.queued_bytes() < kCongestedBytes || frame.size() < 2 || static_cast<FrameKind>(frame[1]) != FrameKind::hello)
    return link;
  return links_.try_emplace(bypass_name(address), context_, address, kCongestedBytes).first->second;
}

void ZmqTransport::disconnect(const std::string& address) {
  links_.erase(address);
  links_.erase(bypass_name(address));
}

void ZmqTransport::send(const std::string& address, std::string frame) {
  if (frame.size() > max_frame_bytes_) {
    log_.error("dropped a frame of {} bytes for {}: the limit is {}, which follows --max-object-size", frame.size(),
               quote(address), max_frame_bytes_);
    return;
  }
  try {
    PeerLink& link = link_for(address, frame);
    link.send(std::move(frame), loop_.now());
    if (link.frames_waiting()) flush_soon();
  } catch (const zmq::error_t& error) {
    log_.warning("cannot connect to {}: {}", quote(address), error.what());
  }
}

void ZmqTransport::flush_soon() {
  if (std::exchange(flush_scheduled_, true)) return;
  loop_.after(kFlushInterval, [this] {
    flush_scheduled_ = false;
    for (auto& [address, link] : links_) {
      link.flush(loop_.now());
      if (link.frames_waiting()) flush_soon();
    }
  });
}

}  // namespace kindred
