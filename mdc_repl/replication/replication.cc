// Wires replication into a node. link_changes.cc and link_reports.cc hold the rest of the class.
#include "mdc_repl/replication/replication.h"

#include "mdc_repl/replication/definitions.h"
#include "mdc_repl/replication/feeds.h"
#include "mdc_repl/replication/gateway.h"
#include "mdc_repl/replication/leftovers.h"
#include "mdc_repl/replication/linked_witness.h"
#include "mdc_repl/replication/removal_records.h"
#include "node/extension.h"

namespace kindred::replication {

struct Replication::ShardDuties {
  ShardDuties(Border& border, const ExtensionShard& parts)
      : intake(border, parts.store, parts.replica),
        feeds(border, parts.store, parts.outbox, parts.replica, intake, parts.reindexer),
        witness(border, parts.store) {
    serve_definitions(border);
    serve_inquiries(border, parts.store);
    serve_leftovers(border, parts.store);
    parts.reaper.set_remote(witness);
  }

  Intake intake;
  Feeds feeds;
  LinkedWitness witness;
};

Replication::Replication(const ExtensionPoints& node) {
  std::vector<ShardContext*> contexts;
  for (const ExtensionShard& shard : node.shards) contexts.push_back(&shard.context);
  gateway_ = std::make_unique<Gateway>(contexts, node.links);
  for (std::size_t shard = 0; shard < node.shards.size(); ++shard) {
    shards_.push_back(std::make_unique<ShardDuties>(gateway_->border(shard), node.shards[shard]));
  }
  record_earlier_removals(gateway_->border(0));
}

Replication::~Replication() = default;

}  // namespace kindred::replication
