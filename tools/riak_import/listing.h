#pragma once

#include "tools/riak_import/peer.h"

namespace kindred::riak_import {

// Riak's listing asks one replica of each key, and which one changes from call to call. So this lists several `times`,
// and gives `take` each name from the first listing that has it. It holds 16 bytes for each name.
Status list_repeatedly(std::uint64_t times, const std::function<Status(const Peer::Names&)>& list,
                       const Peer::Names& take);

}  // namespace kindred::riak_import
