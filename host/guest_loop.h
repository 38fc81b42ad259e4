#pragma once

#include "host/lanes.h"

namespace kindred {

// The loop of a shard that shares another's thread. It has lanes of its own, so that the two stores commit at once.
class GuestLoop final : public Loop {
 public:
  GuestLoop(Loop& shared, std::size_t shard) : shared_(shared), lanes_(*this, shard) {}

  [[nodiscard]] Instant now() const override { return shared_.now(); }
  [[nodiscard]] WallTime wall_time() const override { return shared_.wall_time(); }
  [[nodiscard]] std::uint64_t random() override { return shared_.random(); }
  void post(Task task) override { shared_.post(std::move(task)); }
  void post_last(Task task) override { shared_.post_last(std::move(task)); }
  void after(Duration delay, Task task) override { shared_.after(delay, std::move(task)); }
  void offload(Lane lane, Task work, Task done) override { lanes_.offload(lane, std::move(work), std::move(done)); }

  Lanes& lanes() { return lanes_; }

 private:
  Loop& shared_;
  Lanes lanes_;
};

}  // namespace kindred
