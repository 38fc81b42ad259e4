#pragma once

#include <optional>
#include <vector>

#include "base/result.h"
#include "crdt/datatypes/operation.h"
#include "crdt/object.h"

// Turns what a key holds in Riak into versions that Kindred merges. Pure.
//
// All imports write as one actor, so each replaces what was imported before and nothing else. The key's clock also
// keeps a fingerprint of Riak's vclock (see marks.h), so importing the same version again changes nothing, even after
// Kindred has replaced or deleted it. The actor's counter is the time at which Riak's version was written, or a little
// above the last counter if Riak's clocks went back.
namespace kindred::riak_import {

// One key on one side.
struct KeyState {
  std::vector<Sibling> siblings;
  std::optional<datatypes::Reading> value;  // If a sibling is a data type's.
  std::uint64_t version = 0;                // The fingerprint of the vclock. Known only on the source's side.
  VectorClock clock;                        // Known only on Kindred's side.
};

[[nodiscard]] bool holds_datatype(const Sibling& sibling);

// Whether a client would find the same on both sides. Two HyperLogLogs need only agree within their error.
[[nodiscard]] bool same_contents(const KeyState& source, const KeyState& target, std::uint8_t hll_precision);

struct Policy {
  bool overwrite = false;  // Replace what Kindred holds wherever it differs, whoever wrote it.
  std::uint8_t hll_precision = datatypes::kDefaultPrecision;
  std::uint64_t deleted_up_to = 0;  // Imported versions up to this counter may have been deleted without trace.
  ActorId importer{};
};

// What to merge into the key, or nothing if Kindred has seen the source's version. ErrorCode::conflict if it
// may have been imported and deleted before.
Result<std::optional<Object>> translate(KeyState source, const KeyState& target, const Policy& policy);

}  // namespace kindred::riak_import
