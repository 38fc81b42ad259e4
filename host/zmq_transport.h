#pragma once

#include <map>
#include <unordered_map>
#include <zmq.hpp>

#include "base/address.h"
#include "base/result.h"
#include "host/inbound_limit.h"
#include "host/key_authenticator.h"
#include "host/local_peers.h"
#include "host/options.h"
#include "host/peer_link.h"
#include "node/runtime/transport.h"

namespace kindred {

// One loop's way to its peers, with a ZeroMQ thread of its own. Frames come in through a ROUTER socket, which shares
// the peer port with those of the other loops, and go out through links to each address.
class ZmqTransport final : public Transport {
 public:
  ZmqTransport(AsioLoop& loop, Log& log, const HostOptions& options, QueueMeters& meters);

  // Has every connection authenticated and encrypted. To be called before anything else.
  Status use_keys(const std::string& key_file);

  // `trust` says whom it talks to if it has no keys. The `first` of a node claims the port.
  Status listen(const Address& address, LocalTrust trust, bool first);

  void send(const PeerEndpoint& to, std::string frame, bool urgent) override;
  bool connect(const PeerEndpoint& to) override;
  void disconnect(const std::string& address) override { links_.erase(address); }
  void on_frame(Receiver receive) override { receive_ = std::move(receive); }
  [[nodiscard]] std::string obstacle(const std::string& address) const override;

  // How many connections it has ended for being past its part of `max_inbound_connections`. Thread-safe.
  [[nodiscard]] std::uint64_t connections_shed() const { return connections_shed_; }

 private:
  // Whom a link is for.
  struct Route {
    std::optional<std::string> cluster;  // As in PeerEndpoint.
    bool bypass = false;

    auto operator<=>(const Route&) const = default;
  };

  void receive(zmq::message_t& part);
  void note_inbound(const LinkEvent& event);
  void limit_inbound(const LinkEvent& event);
  PeerLink& link_for(const std::string& address, const Route& route);
  [[nodiscard]] std::vector<std::string> keys_for(const Route& route) const;
  void flush(const std::string& address, PeerLink& link);
  void flush_soon();
  void maintain();

  AsioLoop& loop_;
  Log& log_;
  QueueMeters& meters_;
  std::uint64_t max_frame_bytes_;
  std::uint64_t max_queued_bytes_;
  Receiver receive_;
  LogLimiter warnings_;
  std::uint16_t port_ = 0;
  InboundLimit inbound_limit_;
  std::atomic<std::uint64_t> connections_shed_ = 0;

  zmq::context_t context_;
  zmq::socket_t inbound_;
  SocketWatch inbound_watch_;
  Handshakes handshakes_;
  SocketWatch handshakes_watch_;
  std::unique_ptr<KeyAuthenticator> authenticator_;  // Null without keys.
  std::unique_ptr<LocalPeers> local_peers_;          // Null with keys.
  std::unordered_map<std::string, std::map<Route, PeerLink>> links_;
  bool flush_scheduled_ = false;
};

}  // namespace kindred
