#pragma once

#include "base/result.h"
#include "node/runtime/host.h"
#include "node/view/options.h"
#include "ring/layout.h"

namespace kindred {

// Hands a shard's store, which must not be open, to a node's new id. Store::open() would otherwise set it aside as an
// earlier member's. It does nothing unless `from` owns the store, so it may be repeated after a crash.
Status change_store_owner(Host& host, const NodeOptions& options, std::uint32_t shard, NodeId from, NodeId to);

}  // namespace kindred
