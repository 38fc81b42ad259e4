#pragma once

#include "node/replica/mutation.h"
#include "node/view/config.h"
#include "ring/key.h"
#include "ring/quorum.h"

namespace kindred {

inline constexpr Duration kDefaultTimeout = std::chrono::seconds(60);

// Ends an error about keys that may have been lost.
inline constexpr std::string_view kLossAdvice =
    "every owner lost data; start one on its old disk, restore a snapshot, or run `kindred accept-loss`";

struct ReadRequest {
  ObjectKey key;
  ReadQuorum quorum;
  Duration timeout = kDefaultTimeout;
};

struct ReadResult {
  Object object;          // The merge of what was heard, tombstones included. No siblings: the key is unknown.
  bool partial = false;   // No owner is behind this answer. It has a live sibling, since absence needs an owner.
  bool minority = false;  // No majority of the owners is, so it may lack writes that a quorum acknowledged.
  std::string timeline;   // Where the time went, if the read was slow.
};

struct WriteRequest {
  ObjectKey key;
  Mutation mutation;
  WriteQuorum quorum;
  Duration timeout = kDefaultTimeout;
  bool return_object = false;
  ClusterId origin{};  // The linked cluster that sent this write. Zero for one that was made here.
  Requester requester;
};

struct WriteResult {
  Object object;         // As the replica that applied the write then held it. Empty unless asked for.
  std::string timeline;  // Where the time went, if the write was slow.
};

}  // namespace kindred
