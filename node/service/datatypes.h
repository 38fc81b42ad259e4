#pragma once

#include <optional>
#include <string>

#include "crdt/datatypes/operation.h"
#include "node/service/request_options.h"

// Reading and updating a key whose bucket type has a `datatype`. In the default type, a bucket with siblings holds
// the counters of Riak 1.4.
namespace kindred {

class Service;

// ErrorCode::forbidden if the type has no `datatype`, and ErrorCode::conflict for a default bucket without siblings.
Result<datatypes::Kind> datatype_of(Service& service, const BucketId& bucket);

struct ShownValue {
  ObjectKey key;
  datatypes::Kind kind{};
  std::optional<datatypes::Reading> reading;  // Absent if there is no value, or an update did not ask for it.
  std::string context;                        // Empty with no reading, and for kinds that have none.
  bool partial = false;                       // No owner is behind this answer to a read.
};

void fetch_value(Service& service, ObjectKey key, const RequestOptions& options, Callback<ShownValue> done);

struct UpdateRequest {
  BucketId bucket;
  std::optional<std::string> key;  // Absent to have one made.
  std::vector<datatypes::Edit> edits;
  std::string context;
  RequestOptions options;
  bool return_value = false;
};

void update_value(Service& service, UpdateRequest request, Callback<ShownValue> done);

}  // namespace kindred
