#pragma once

#include <cstddef>
#include <list>
#include <mutex>

#include "node/runtime/loop.h"

namespace kindred {

// Memory for the requests that are being read or served, shared by all shards. Thread-safe.
//
// A request's share grows as its bytes come, so claiming a length costs others nothing. When the pool is empty,
// requests wait in turn, and one at a time may overdraw it, since half-read requests could otherwise deadlock.
// So they hold at most the pool's size and one request more.
class RequestMemory {
 public:
  explicit RequestMemory(std::size_t bytes) : free_(bytes) {}

  // One request's part, which goes back when this is destroyed.
  class Share {
   public:
    explicit Share(RequestMemory& pool) : pool_(pool) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    // Whether it now covers `bytes`. If not, `granted` is called once it does: on any thread and under the pool's
    // lock, so it should only post a task.
    [[nodiscard]] bool grow_to(std::size_t bytes, Task granted);

    [[nodiscard]] bool keeps_others_waiting() const;

   private:
    friend class RequestMemory;

    RequestMemory& pool_;
    std::size_t held_ = 0;
    std::size_t wanted_ = 0;
    Task granted_;  // Set while it waits.
    std::list<Share*>::iterator place_;
  };

 private:
  bool grant(Share& share);

  mutable std::mutex mutex_;
  std::size_t free_;
  const Share* overdrawn_ = nullptr;
  std::list<Share*> waiting_;
};

}  // namespace kindred
