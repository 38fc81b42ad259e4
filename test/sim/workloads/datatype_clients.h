#pragma once

#include <map>
#include <set>
#include <string>

#include "node/service/datatypes.h"
#include "test/sim/workloads/workload.h"
#include "test/sim/world/world.h"

namespace kindred::sim {

// Clients that update counters and a set through any node.
//
// Each increment of a counter is another power of two, so its total says exactly which ones took effect. Each update
// of the set also adds a receipt, a member that is never removed, so the set says which ones it has seen.
class DatatypeClients final : public Workload {
 public:
  // Makes their bucket types. If `disks_forget`, only writes that two nodes took are promised.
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
  // Adds a member, or removes one if there is a context.
  void update_set(const ShownValue& removal_context);
  void check_counter(const Counter& counter);
  void check_set();

  template <typename T>
  void read(Request<T> request, std::type_identity_t<std::function<void(T)>> then);
  template <typename T>
  void write(const ObjectKey& key, const std::function<Request<T>(RequestOptions)>& request, const std::string& what,
             Task acknowledged);
  void update(const ObjectKey& key, datatypes::Edit edit, const std::string& context, const std::string& what,
              Task acknowledged);
  RequestOptions choose_read_options();
  datatypes::Reading final_reading(const ObjectKey& key);

  World& world_;
  Cluster& cluster_;
  Random& random_;
  bool disks_forget_;
  std::vector<Counter> counters_;  // The last is in use.
  ObjectKey set_key_;
  std::map<std::string, SetUpdate> set_updates_;  // By receipt.
  ShownValue last_set_read_;
  std::size_t actions_left_ = 0;
  std::size_t under_way_ = 0;
  bool active_ = false;
};

}  // namespace kindred::sim
