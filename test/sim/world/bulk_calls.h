#pragma once

#include "mdc_repl/snapshot/bulk_client.h"
#include "test/sim/world/world.h"

namespace kindred::sim {

// Makes each call of a snapshot or a restore on one member, chosen at random, and runs the world until it is answered.
class BulkCalls final : public snapshot::BulkClient {
 public:
  BulkCalls(World& world, Cluster& cluster) : world_(world), node_(*world.random().pick(cluster.members())) {}

  Result<snapshot::Catalog> catalog() const override;
  Result<snapshot::EntryPage> read(const snapshot::ReadEntries& request) const override;
  Result<std::vector<snapshot::EntryOutcome>> write(const snapshot::WriteEntries& request) const override;
  Status inherit_marks(const snapshot::InheritMarks& request) const override;
  Status change_properties(const snapshot::PropertyStep& step) const override;
  [[nodiscard]] std::launch launch_policy() const override { return std::launch::deferred; }

 private:
  template <typename Message>
  Result<typename Message::Reply> call(const Message& message) const;

  World& world_;
  Machine& node_;
};

}  // namespace kindred::sim
