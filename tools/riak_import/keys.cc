#include "tools/riak_import/keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "proto/context.h"
#include "tools/riak_import/vclock.h"

namespace kindred::riak_import {
namespace {

struct Both {
  KeyState source;
  KeyState target;
};

// The value is read after the siblings, so it is never older than their times say.
Result<KeyState> state_of(Peer& peer, const ObjectKey& key, std::vector<Sibling> siblings) {
  KeyState state{.siblings = std::move(siblings)};
  if (std::ranges::none_of(state.siblings, holds_datatype)) return state;
  Result<std::optional<datatypes::Reading>> value = peer.fetch_value(key);
  if (!value) return value.error();
  state.value = *std::move(value);
  return state;
}

// Kindred is read first. If an application writes to Riak and then to Kindred, Riak's answer is then at least as new as
// Kindred's.
Result<Both> read_both(Sides& sides, const ObjectKey& key) {
  Result<Stored> ours = sides.target.get(key);
  if (!ours) return ours.error();
  Result<KeyState> target = state_of(sides.target, key, std::move(ours->siblings));
  if (!target) return target.error();
  Result<VectorClock> clock = decode_context(key, ours->context);
  if (!clock) return clock.error();
  target->clock = *std::move(clock);

  Result<Stored> theirs = sides.source.get(key);
  if (!theirs) return theirs.error();
  Result<KeyState> source = state_of(sides.source, key, std::move(theirs->siblings));
  if (!source) return source.error();
  source->version = fingerprint_of_vclock(theirs->context);
  return Both{*std::move(source), *std::move(target)};
}

}  // namespace

Result<bool> copy_key(Sides& sides, const ObjectKey& key, const Policy& policy) {
  Result<Both> both = read_both(sides, key);
  if (!both) return both.error();
  const Result<std::optional<Object>> object = translate(std::move(both->source), both->target, policy);
  if (!object) return object.error();
  if (!*object) return false;
  if (Status merged = sides.target.merge(key, **object); !merged) return merged.error();
  return true;
}

// Riak lists deleted keys for a while. One that Kindred has is for check_in_source() to find.
Result<bool> compare_key(Sides& sides, const ObjectKey& key, const Policy& policy) {
  const Result<Both> both = read_both(sides, key);
  if (!both) return both.error();
  if (both->source.siblings.empty() || same_contents(both->source, both->target, policy.hll_precision)) return false;
  fmt::print(stderr, "{} {}\n", describe(key), both->target.siblings.empty() ? "is missing from Kindred" : "differs");
  return true;
}

Result<bool> check_in_source(Sides& sides, const ObjectKey& key) {
  const Result<Stored> theirs = sides.source.get(key);
  if (!theirs) return theirs.error();
  if (!theirs->siblings.empty()) return false;
  fmt::print(stderr, "{} is only in Kindred\n", describe(key));
  return true;
}

}  // namespace kindred::riak_import
