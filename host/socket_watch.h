#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <functional>
#include <zmq.hpp>

namespace kindred {

// Receives from a ZeroMQ socket on an Asio loop, which must have stopped before this is destroyed.
class SocketWatch {
 public:
  // `take` is given each part of each message. The socket outlives the watch.
  SocketWatch(boost::asio::io_context& io, zmq::socket_t& socket, std::function<void(zmq::message_t& part)> take);
  ~SocketWatch() { signal_.release(); }

 private:
  void receive();

  boost::asio::io_context& io_;
  zmq::socket_t& socket_;
  std::function<void(zmq::message_t&)> take_;
  boost::asio::posix::stream_descriptor signal_;  // Borrowed from `socket_`.
};

}  // namespace kindred
