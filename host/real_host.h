#pragma once

#include <memory>
#include <vector>

#include "base/address.h"
#include "base/result.h"
#include "host/local_trust.h"
#include "host/options.h"
#include "host/queue_meters.h"
#include "node/runtime/files.h"
#include "node/runtime/host.h"

namespace boost::asio {
class io_context;
}

namespace kindred {

class AsioLoop;
class GuestLoop;
class ZmqTransport;

// The machine itself: a thread for each loop, ZeroMQ and the file system. It serves one run of one node: listen,
// open the node and its front ends, start(), stop(), destroy them, and then destroy this.
class RealHost final : public Host {
 public:
  // `log` outlives the host. `on_restart` is called, on any thread, when the node asks to be opened again.
  RealHost(const HostOptions& options, Log& log, Task on_restart);
  ~RealHost() override;

  // With a key file, links to peers are authenticated and encrypted. Without one, peers are whom `trust` names.
  Status listen_for_peers(const Address& address, const std::string& key_file = "",
                          LocalTrust trust = LocalTrust::own_group);

  Loop& loop(std::size_t shard) override;
  Transport& transport(std::size_t loop) override;
  Log& log() override { return log_; }
  Files& files() override;
  [[nodiscard]] std::uint64_t free_disk_bytes() override;
  void restart() override { on_restart_(); }

  // What that shard's thread runs, for sockets that belong to it.
  boost::asio::io_context& io_context(std::size_t shard);

  // Connections to the peer port that were ended because there were too many.
  [[nodiscard]] std::uint64_t peer_connections_shed() const;

  void start();

  // Ends every thread, then destroys all tasks and Asio handlers that were waiting.
  void stop();

 private:
  std::string data_dir_;
  Log& log_;
  Task on_restart_;
  QueueMeters meters_;
  std::vector<std::unique_ptr<AsioLoop>> loops_;
  std::vector<std::unique_ptr<GuestLoop>> guests_;  // For the shards past those.
  std::vector<std::unique_ptr<ZmqTransport>> transports_;
};

}  // namespace kindred
