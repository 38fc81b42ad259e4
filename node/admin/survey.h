#pragma once

#include "base/result.h"
#include "node/admin/status.h"
#include "node/cluster/admission.h"
#include "node/cluster/move_driver.h"

namespace kindred {

// Adds one shard's figures to those of its node.
void add_figures(NodeFigures& sum, const NodeFigures& shard);

// Asks every member that is up for its figures, and appends a note on each problem to `notes`.
Async<ClusterStatus> collect_status(ShardContext& shard, const Admission& admission, const MoveDriver& move_driver,
                                    std::vector<std::string> notes);

}  // namespace kindred
