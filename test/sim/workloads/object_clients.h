#pragma once

#include <vector>

#include "node/coordinator/requests.h"
#include "test/sim/checks/history.h"
#include "test/sim/workloads/workload.h"
#include "test/sim/world/world.h"

namespace kindred::sim {

struct ObjectClientsSpec {
  BucketId bucket;
  std::uint32_t most_copies = 3;  // The greatest n_val that the bucket will have.

  // Whether a disk may lose what it had made durable. If so, only writes that two nodes confirmed are promised.
  bool disks_forget = false;

  // A cluster that is linked with theirs both ways, and that they use as well. No read need then be fresh.
  Cluster* twin = nullptr;
};

// Clients that read, write and delete a few keys of one bucket through any node, with all kinds of quorum, and with
// fresh, stale and empty contexts.
class ObjectClients final : public Workload {
 public:
  ObjectClients(World& world, Cluster& cluster, ObjectClientsSpec spec);

  void start() override;
  void stop() override { active_ = false; }
  [[nodiscard]] bool idle() const override { return under_way_ == 0; }
  void check() override;

 private:
  // What a client was last shown of a key.
  struct Glimpse {
    ObjectKey key;
    Object object;
  };

  void act();
  void after(Duration delay, Task task);
  void read(const ObjectKey& key, std::function<void(Glimpse)> then);
  void write(const Glimpse& seen, History::Kind kind);
  void remember(Glimpse glimpse);

  template <typename T>
  void ask_anyone(Request<T> request, std::function<void(Machine&, Result<T>)> done);

  [[nodiscard]] std::uint32_t majority() const { return majority_of(spec_.most_copies); }
  ReadQuorum choose_read_quorum();
  WriteQuorum choose_write_quorum();
  History::Kind choose_kind();
  Draft draft(History::WriteId id, History::Kind kind);

  World& world_;
  Cluster& cluster_;
  Random& random_;
  ObjectClientsSpec spec_;
  History history_;
  std::vector<ObjectKey> keys_;
  std::vector<ObjectKey> busy_keys_;  // The others rest in this round, so that nothing hides what befalls them.
  std::vector<Glimpse> glimpses_;
  Duration most_pause_{};
  std::size_t actions_left_ = 0;
  std::size_t under_way_ = 0;
  bool active_ = false;
};

}  // namespace kindred::sim
