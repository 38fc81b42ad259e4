#pragma once

#include <string>

#include "base/json.h"
#include "ring/key.h"

// The properties of buckets and bucket types, as JSON objects. A change adds to what is set, and is answered once
// every reachable member has it.
namespace kindred {

class Service;

Result<Json> bucket_properties(Service& service, const BucketId& bucket);
void set_bucket_properties(Service& service, const BucketId& bucket, const Json& wanted, Callback<Ok> done);

// Leaves the bucket with its type's properties.
void reset_bucket_properties(Service& service, const BucketId& bucket, Callback<Ok> done);

Result<Json> type_properties(Service& service, const std::string& type);
void set_type_properties(Service& service, const std::string& type, const Json& wanted, Callback<Ok> done);

}  // namespace kindred
