#pragma once

#include <string>

#include "base/time.h"
#include "node/service/pages.h"
#include "ring/key.h"

// Lists keys and buckets. Names come in order, and deleted keys never show. A timeout of zero is none.
namespace kindred {

class Service;

Result<Pages<std::string>> list_keys(Service& service, const BucketId& bucket, Duration timeout, bool accept_partial);

// The buckets of a type that have a live key.
Result<Pages<std::string>> list_buckets(Service& service, const std::string& type, Duration timeout,
                                        bool accept_partial);

}  // namespace kindred
