#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "crdt/object.h"
#include "ring/key.h"

// In each request, an empty quorum means the bucket's, and `keep_siblings` means as if it had allow_mult=true.
namespace kindred::chat {

struct Get {
  ObjectKey key;
  std::optional<std::uint32_t> r;
  bool all_owners = false;  // Fails at once unless every owner answers.
  bool keep_siblings = false;
  bool majority = false;  // Fails unless a majority of the owners answer.
};

struct Fetched {
  std::vector<Sibling> siblings;  // Empty if the key is missing or deleted. A delete that raced with a write is one.
  std::string context;            // For the write that replaces these siblings.
  bool partial = false;           // No owner of the key is behind this answer.
};

struct Store {
  ObjectKey key;
  Content content;
  std::string context;
  std::optional<std::uint32_t> w;
  std::optional<std::chrono::seconds> ttl;
  bool keep_siblings = false;
  bool keep_tombstones = false;  // Even with no context, stand beside a delete and do not replace it.

  // Says that storing the value twice does no harm, as with a CRDT. Otherwise a write that was sent and not answered
  // is not sent again, and fails with ErrorCode::outcome_unknown.
  bool repeatable = false;

  bool if_absent = false;     // ErrorCode::precondition_failed if the key has a value.
  std::string document_kind;  // For a chat document. See RpbPutReq.document_kind.
  bool majority = false;      // Fails unless a majority of the owners store it.
};

// Without a context it deletes whatever is there, and so is never sent twice.
struct Remove {
  ObjectKey key;
  std::string context;
  std::optional<std::uint32_t> w;
  bool keep_siblings = false;
};

// Live keys in order of name. Both bounds are included, whichever the direction.
struct Range {
  BucketId bucket;
  std::optional<std::string> first;
  std::optional<std::string> last;
  std::optional<std::string> after;  // Start past this key, in the direction of travel.
  bool backwards = false;
  std::uint32_t limit = 100;
  bool keep_siblings = false;
  std::optional<std::uint32_t> r;  // How many owners must answer for each key. All that are up are asked.
};

struct RangeRow {
  std::string key;
  Fetched object;
};

struct RangePage {
  std::vector<RangeRow> rows;
  bool more = false;                      // Ask again after the last key.
  std::optional<WallTime> retained_from;  // If the bucket has a `retention`, the time of the oldest message to show.
};

// The time as the clocks of the cluster's members agree on it. The two differ only while those have no majority.
struct ClusterTime {
  WallTime earliest;  // Decide by this that something has expired.
  WallTime latest;    // Stamp a change with this, and count a lifetime from it.
};

// Whether the failure is the cluster's and may pass, as opposed to being the request's or the data's.
[[nodiscard]] inline bool is_transient(const Error& error) {
  return error.code == ErrorCode::unavailable || error.code == ErrorCode::timeout ||
         error.code == ErrorCode::outcome_unknown || error.code == ErrorCode::overload;
}

}  // namespace kindred::chat
