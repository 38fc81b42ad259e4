#include "test/sim/simulations.h"

#include <array>

#include "test/sim/rounds.h"
#include "test/sim/workloads/datatype_clients.h"
#include "test/sim/workloads/object_clients.h"

namespace kindred::sim {
namespace {

// One cluster with two buckets, of which one changes its n_val.
void objects(World& world) {
  Random& random = world.random();
  Cluster& cluster = world.add_cluster({.founders = random.pick(std::array<std::size_t, 8>{3, 3, 3, 4, 4, 5, 5, 7}),
                                        .most_shards = random.pick(std::array{1U, 1U, 2U, 3U}),
                                        .zones = random.pick(std::array<std::size_t, 4>{0, 0, 2, 3})});
  const BucketId resized{.name = "resized"};
  Nemesis nemesis(world, cluster, resized);
  ObjectClients plain(world, cluster, {.bucket = {.name = "plain"}, .disks_forget = nemesis.disks_forget()});
  ObjectClients others(world, cluster,
                       {.bucket = resized, .most_copies = kMaxCopies, .disks_forget = nemesis.disks_forget()});
  run_rounds(world, {&nemesis}, {&plain, &others});
}

// Counters and a set.
void data_types(World& world) {
  Cluster& cluster = world.add_cluster({.founders = world.random().between(3, 5), .most_shards = 2});
  Nemesis nemesis(world, cluster, {.name = "unused"});
  DatatypeClients clients(world, cluster, nemesis.disks_forget());
  run_rounds(world, {&nemesis}, {&clients});
}

}  // namespace

const std::vector<Simulation>& simulations() {
  static const std::vector<Simulation> all{{"objects", objects}, {"datatypes", data_types}};
  return all;
}

}  // namespace kindred::sim
