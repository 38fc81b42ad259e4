#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace kindred {

// Counts the bytes that wait to be sent, in this process and in ZeroMQ, whose thread lowers it.
using QueueMeter = std::shared_ptr<std::atomic<std::uint64_t>>;

// One meter for each address, so that all loops' links to a slow peer keep to one limit together. Thread-safe.
class QueueMeters {
 public:
  QueueMeter of(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(meters_, [](const auto& entry) { return entry.second.expired(); });
    QueueMeter meter = meters_[address].lock();
    if (!meter) meters_[address] = meter = std::make_shared<std::atomic<std::uint64_t>>(0);
    return meter;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, QueueMeter::weak_type> meters_;
};

}  // namespace kindred
