#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/riak_import/peer.h"
#include "tools/riak_import/worklist.h"

namespace kindred::riak_import {

struct Sides {
  Peer source;
  Peer target;
};

struct PassOptions {
  Address source;
  std::vector<Address> targets;  // The threads take turns.
  std::uint64_t jobs = 1;
  std::uint64_t keys_per_second = 0;  // Zero for no limit.
  client::Dialer source_dialer;
  client::Dialer target_dialer;

  [[nodiscard]] Sides sides(std::size_t job) const {
    return {Peer(Peer::Side::source, source, source_dialer),
            Peer(Peer::Side::target, targets[job % targets.size()], target_dialer)};
  }
};

// Gives whether the key counts as changed.
using Visit = std::function<Result<bool>(Sides& sides, const ObjectKey& key)>;

// Visits the list's keys on several threads, and reports progress on stderr. A key that fails is named there and
// counted. ErrorCode::unavailable or forbidden instead ends the pass, and keeps the list so that it can be resumed.
Result<Tally> run_pass(const std::string& name, const PassOptions& options, Worklist& list, const Visit& visit);

}  // namespace kindred::riak_import
