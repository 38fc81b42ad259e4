#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "delivery/destination.h"
#include "delivery/job.h"

namespace kindred::delivery {

struct Answer {
  std::uint32_t status = 0;
  std::optional<Duration> retry_after;
};

// The connections to one destination, as it was defined at one moment. Destroying it ends no request that is under way.
class Channel {
 public:
  virtual ~Channel() = default;

  // Makes one HTTP request, and follows no redirect. `done` is called after this returns and within the timeout. It is
  // given ErrorCode::unavailable if the request was never sent, and otherwise the receiver may have acted on it.
  virtual void post(const Job& job, std::uint32_t attempt, Callback<Answer> done) = 0;
};

// All of delivery's outgoing HTTP: real in production, and made up in the simulator. There is one for each shard, and
// it is used on that shard's loop.
class Courier {
 public:
  virtual ~Courier() = default;

  // Called before open(). `clock` dates the requests, which a receiver refuses if their time is far from its own.
  virtual void set_clock(const std::function<WallTime()>& /*clock*/) {}

  virtual std::unique_ptr<Channel> open(const Destination& destination) = 0;
};

}  // namespace kindred::delivery
