#include "host/socket_watch.h"

#include <boost/asio/post.hpp>
#include <chrono>

namespace kindred {
namespace {

// New connections wait for this loop to answer their handshakes, so a backlog of frames must not hold it for long.
constexpr int kMessagesPerTurn = 64;
constexpr std::chrono::milliseconds kLongestTurn(5);

}  // namespace

SocketWatch::SocketWatch(boost::asio::io_context& io, zmq::socket_t& socket, std::function<void(zmq::message_t&)> take)
    : io_(io), socket_(socket), take_(std::move(take)), signal_(io, socket.get(zmq::sockopt::fd)) {
  boost::asio::post(io_, [this] { receive(); });
}

// ZMQ_FD signals only a change, so it may be waited on only after a receive has found nothing.
void SocketWatch::receive() {
  zmq::message_t part;
  const auto deadline = std::chrono::steady_clock::now() + kLongestTurn;
  for (int messages = 0; messages < kMessagesPerTurn && std::chrono::steady_clock::now() < deadline;) {
    if (zmq_msg_recv(part.handle(), socket_.handle(), ZMQ_DONTWAIT) < 0) {
      if (zmq_errno() == EINTR) continue;
      signal_.async_wait(boost::asio::posix::stream_descriptor::wait_read,
                         [this](boost::system::error_code /*error*/) { receive(); });
      return;
    }
    if (!part.more()) ++messages;
    take_(part);
  }
  boost::asio::post(io_, [this] { receive(); });
}

}  // namespace kindred
