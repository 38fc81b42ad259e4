#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "crdt/vector_clock.h"
#include "ring/key.h"

// The opaque tokens that clients are given and later hand back. Each is a version byte, a record that names what the
// token is for, and a checksum of both.
namespace kindred {

// What Riak's clients call a vclock.
[[nodiscard]] std::string encode_context(const ObjectKey& key, const VectorClock& clock);

// No bytes, or another key's context, give an empty clock. A damaged one is ErrorCode::invalid.
Result<VectorClock> decode_context(const ObjectKey& key, std::string_view bytes);

// Where a page of an index query ended.
struct Continuation {
  std::string term;
  std::string key;
};

// As text that is safe in a URL.
[[nodiscard]] std::string encode_continuation(const BucketId& bucket, const std::string& index, Continuation place);

// One that is damaged, or came from another index, is ErrorCode::invalid.
Result<Continuation> decode_continuation(const BucketId& bucket, const std::string& index, std::string_view text);

}  // namespace kindred
