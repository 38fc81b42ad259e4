#pragma once

#include <map>

#include "chat/store/requests.h"

namespace kindred::client {

using chat::ClusterTime;
using chat::Fetched;
using chat::Get;
using chat::is_transient;
using chat::Range;
using chat::RangePage;
using chat::RangeRow;
using chat::Remove;
using chat::Store;

// A payload for the cluster to POST to a destination that an administrator has defined.
struct Job {
  std::string destination;
  std::string source;  // Each has a queue of its own.
  std::string payload;
  std::string content_type;

  // With one, the same job can be submitted any number of times and is taken once. With none, a submission that was
  // sent and not answered is not sent again, and fails with ErrorCode::outcome_unknown.
  std::string idempotency_key;
};

// The properties that concern a chat server. When setting, what is left empty stays as it is.
struct BucketProperties {
  std::optional<std::uint32_t> n_val;
  std::optional<bool> allow_mult;
  std::map<std::string, std::string> others;  // Kindred's own, such as ttl. Each value is JSON text.
};

}  // namespace kindred::client
