#pragma once

#include "node/service/objects.h"
#include "node/service/pages.h"

// Many keys of one bucket in one request. A batch is no transaction: each key has the outcome that a request of its own
// would have, in the order given. Only a fault of the whole batch fails it, and then nothing has been changed.
// The options hold for every key, and their timeout for all together.
namespace kindred {

inline constexpr std::size_t kMostKeysInBatch = 1000;

struct Batch {
  BucketId bucket;
  RequestOptions options;
};

struct KeyRead {
  std::string key;
  Result<ShownObject> object = Error{};
  bool partial = false;  // No owner is behind this answer.

  [[nodiscard]] std::size_t size() const { return key.size() + (object ? object->size() : 0); }
};

struct KeyWritten {
  std::string key;
  Status outcome = Ok{};  // ErrorCode::not_found for a delete that found nothing.
};

// A page holds about 2 MiB, or one object of any size.
Result<Pages<KeyRead>> get_batch(Service& service, Batch batch, std::vector<std::string> keys);

// These fill in each request's bucket and options. No key may be named twice.
void put_batch(Service& service, const Batch& batch, std::vector<PutRequest> puts,
               Callback<std::vector<KeyWritten>> done);
void delete_batch(Service& service, const Batch& batch, std::vector<DeleteRequest> deletes,
                  Callback<std::vector<KeyWritten>> done);

}  // namespace kindred
