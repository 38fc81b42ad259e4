#pragma once

#include <map>
#include <set>
#include <string>

#include "crdt/datatypes/value.h"
#include "node/coordinator/requests.h"
#include "test/sim/workloads/workload.h"
#include "test/sim/world/world.h"

namespace kindred::sim {

// Clients that update counters and a set through any node.
//
// Each increment of a counter is another power of two, so its total says exactly which ones took effect. Each update
// of the set also adds a receipt, a member that is never removed, so the set says which ones it has seen.
class DatatypeClients final : public Workload {
 public:
  // If `disks_forget`, only writes that two nodes confirmed are promised.
  DatatypeClients(World& world, Cluster& cluster, bool disks_forget);

  void start() override;
  void stop() override { active_ = false; }
  [[nodiscard]] bool idle() const override { return under_way_ == 0; }
  void check() override;

 private:
  struct Counter {
    ObjectKey key;
    std::int64_t attempted = 0;
    std::int64_t acknowledged = 0;
    std::int64_t seen_by_deletes = 0;
  };

  struct SetUpdate {
    std::string member;
    bool removes = false;
    std::set<std::string> saw;  // What a removal's client had read.
    bool acknowledged = false;
  };

  void act();
  void increment();
  void delete_counter();
  void update_set(const std::optional<datatypes::Value>& removal_context);
  void check_counter(const Counter& counter);
  void check_set();

  void read(const ObjectKey& key, std::function<void(const Object&)> then);
  void write(const ObjectKey& key, Mutation mutation, const std::string& what, Task acknowledged);
  datatypes::Reading final_reading(const ObjectKey& key, datatypes::Kind kind);

  World& world_;
  Cluster& cluster_;
  Random& random_;
  bool disks_forget_;
  std::vector<Counter> counters_;  // The last is in use.
  ObjectKey set_key_;
  std::map<std::string, SetUpdate> set_updates_;  // By receipt.
  datatypes::Value last_set_read_{.kind = datatypes::Kind::set};
  std::size_t actions_left_ = 0;
  std::size_t under_way_ = 0;
  bool active_ = false;
};

}  // namespace kindred::sim
