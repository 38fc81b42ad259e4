#pragma once

#include <boost/asio/posix/stream_descriptor.hpp>
#include <unordered_map>
#include <zmq.hpp>

#include "base/address.h"
#include "base/result.h"
#include "node/options.h"
#include "node/runtime/host.h"
#include "node/runtime/real/asio_loop.h"
#include "node/runtime/real/peer_link.h"

namespace kindred {

// Frames come in through one ROUTER socket, and go out through a link for each address.
class ZmqTransport final : public Transport {
 public:
  ZmqTransport(AsioLoop& loop, Log& log, const NodeOptions& options);
  ~ZmqTransport() override;

  Status listen(const Address& address);

  void send(const std::string& address, std::string frame) override;
  void disconnect(const std::string& address) override;
  void on_frame(std::function<void(std::string_view frame)> receive) override { receive_ = std::move(receive); }

 private:
  void receive_frames();
  PeerLink& link_for(const std::string& address, std::string_view frame);
  void flush_soon();

  AsioLoop& loop_;
  Log& log_;
  std::uint64_t max_frame_bytes_;
  std::uint64_t max_queued_bytes_;
  std::function<void(std::string_view)> receive_;

  zmq::context_t context_;
  zmq::socket_t inbound_;
  boost::asio::posix::stream_descriptor inbound_signal_;  // Borrowed from `inbound_`.
  std::unordered_map<std::string, PeerLink> links_;
  bool flush_scheduled_ = false;
};

}  // namespace kindred
