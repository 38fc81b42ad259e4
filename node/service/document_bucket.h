#pragma once

#include <string>

#include "base/result.h"
#include "ring/key.h"

// Which buckets may be used for which kind of chat document. A bucket's `document_kind` decides. One without is judged
// by its first and last keys. Each call fails with ErrorCode::conflict if the bucket is for anything else.
namespace kindred {

class Service;

// By the bucket's properties alone, so it reads no key.
Status check_declared_kind(Service& service, const BucketId& bucket, const std::string& kind);

// ErrorCode::not_found if the bucket has no kind of its own and no keys, as one whose name is mistyped.
void check_document_bucket(Service& service, BucketId bucket, std::string kind, Callback<Ok> done);

// Gives the bucket that kind and siblings. If it is empty, it also gets the kind's usual `n_val`.
void create_document_bucket(Service& service, BucketId bucket, std::string kind, Callback<Ok> done);

// The same, before a document is stored. While too many members are down to tell what the bucket holds, it only turns
// siblings on, so that the write can go ahead and no later write replaces it unseen.
void prepare_document_bucket(Service& service, BucketId bucket, std::string kind, Callback<Ok> done);

}  // namespace kindred
