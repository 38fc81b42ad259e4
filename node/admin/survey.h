#pragma once

#include "base/result.h"
#include "node/admin/status.h"
#include "node/cluster/admission.h"
#include "node/cluster/move_driver.h"

namespace kindred {

// Adds one shard's figures to those of its node.
void add_figures(NodeFigures& sum, const NodeFigures& shard);

// Asks every member that is up for its figures, and says what they mean, after the `notes` given.
void survey_cluster(ShardContext& shard, const Admission& admission, const MoveDriver& move_driver,
                    std::vector<std::string> notes, Callback<ClusterStatus> done);

}  // namespace kindred
