#include "host/real_host.h"

#include <sys/statvfs.h>

#include "host/asio_loop.h"
#include "host/guest_loop.h"
#include "host/real_files.h"
#include "host/zmq_transport.h"

namespace kindred {

RealHost::RealHost(const HostOptions& options, Log& log, Task on_restart)
    : data_dir_(options.data_dir), log_(log), on_restart_(std::move(on_restart)) {
  for (std::size_t index = 0; index < options.loops; ++index) {
    AsioLoop& loop = *loops_.emplace_back(std::make_unique<AsioLoop>(index));
    transports_.push_back(std::make_unique<ZmqTransport>(loop, log, options, meters_));
  }
}

RealHost::~RealHost() { stop(); }

Status RealHost::listen_for_peers(const Address& address, const std::string& key_file, LocalTrust trust) {
  for (const auto& transport : transports_) {
    if (Status keys = key_file.empty() ? Status(Ok{}) : transport->use_keys(key_file); !keys) return keys;
    if (Status open = transport->listen(address, trust, transport == transports_.front()); !open) return open;
  }
  return Ok{};
}

Loop& RealHost::loop(std::size_t shard) {
  if (shard < loops_.size()) return *loops_[shard];
  for (std::size_t next = loops_.size() + guests_.size(); next <= shard; ++next) {
    guests_.push_back(std::make_unique<GuestLoop>(*loops_[next % loops_.size()], next));
  }
  return *guests_[shard - loops_.size()];
}

boost::asio::io_context& RealHost::io_context(std::size_t shard) { return loops_[shard % loops_.size()]->io_context(); }
Transport& RealHost::transport(std::size_t loop) { return *transports_[loop]; }

std::uint64_t RealHost::peer_connections_shed() const {
  std::uint64_t sum = 0;
  for (const auto& transport : transports_) sum += transport->connections_shed();
  return sum;
}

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
  for (const auto& guest : guests_) guest->lanes().stop();
  for (const auto& loop : loops_) loop->refuse_tasks();
  for (const auto& guest : guests_) guest->lanes().drop_tasks();
  for (const auto& loop : loops_) loop->drop_tasks();
}

}  // namespace kindred
