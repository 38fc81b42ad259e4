#pragma once

#include "node/service/request_options.h"
#include "node/service/rows.h"

namespace kindred {

// Live keys in order of name, with their objects. In a type with a `placement_prefix`, a range whose bounds share
// that prefix is read from one set of owners.
struct RangeRead {
  BucketId bucket;
  std::optional<std::string> first;  // The lowest and the highest key wanted, in either direction.
  std::optional<std::string> last;
  std::optional<std::string> prefix;  // In place of those two.
  std::optional<std::string> after;   // Start past this key, in the direction of travel.
  bool backwards = false;
  std::optional<std::uint32_t> limit;
  RequestOptions options;   // `r` owners must answer for each key.
  bool allow_lost = false;  // As in RowSelection.
  bool keys_only = false;
};

struct RangeReply {
  std::vector<Row> rows;
  bool more = false;  // It was cut at the limit, or by size.

  // Set if the bucket has a `retention`. A channel's older messages have been left out; an archive's have not.
  std::optional<WallTime> retained_from;
};

void read_range(Service& service, RangeRead request, Callback<RangeReply> done);

}  // namespace kindred
