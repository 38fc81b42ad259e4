#include "host/real_host.h"

#include <sys/statvfs.h>

#include "host/asio_loop.h"
#include "host/real_files.h"
#include "host/zmq_transport.h"

namespace kindred {

RealHost::RealHost(const HostOptions& options, Log& log, Task on_restart)
    : data_dir_(options.data_dir), log_(log), on_restart_(std::move(on_restart)) {
  transport_ = std::make_unique<ZmqTransport>(asio_loop(0), log, options);
}

RealHost::~RealHost() { stop(); }

Status RealHost::listen_for_peers(const Address& address, const std::string& key_file, LocalTrust trust) {
  const Status keys = key_file.empty() ? Status(Ok{}) : transport_->use_keys(key_file);
  return keys ? transport_->listen(address, trust) : keys;
}

AsioLoop& RealHost::asio_loop(std::size_t shard) {
  while (loops_.size() <= shard) loops_.push_back(std::make_unique<AsioLoop>(loops_.size()));
  return *loops_[shard];
}

Loop& RealHost::loop(std::size_t shard) { return asio_loop(shard); }
boost::asio::io_context& RealHost::io_context(std::size_t shard) { return asio_loop(shard).io_context(); }
Transport& RealHost::transport() { return *transport_; }
std::uint64_t RealHost::peer_connections_shed() const { return transport_->connections_shed(); }

Files& RealHost::files() {
  static RealFiles files;
  return files;
}

std::uint64_t RealHost::free_disk_bytes() {
  struct statvfs disk {};
  return ::statvfs(data_dir_.c_str(), &disk) == 0 ? std::uint64_t{disk.f_bavail} * disk.f_frsize : 0;
}

void RealHost::start() {
  for (const auto& loop : loops_) loop->start();
}

void RealHost::stop() {
  for (const auto& loop : loops_) loop->stop();
  for (const auto& loop : loops_) loop->drop_tasks();
}

}  // namespace kindred
