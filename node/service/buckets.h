#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "ring/key.h"

// Buckets as an operator thinks of them. Any name can be written to, so a bucket is known once it has a live key or a
// property of its own.
namespace kindred {

class Service;

// In order of name.
void list_known_buckets(Service& service, const std::string& type, Callback<std::vector<std::string>> done);

// Gives the bucket all that chat documents of this kind need, and then the properties, which may be null. Doing it
// again is harmless. ErrorCode::conflict if the bucket is for something else, or has one of them set differently.
void create_bucket(Service& service, const BucketId& bucket, const std::optional<std::string>& kind,
                   const Json& properties, Callback<Ok> done);

}  // namespace kindred
