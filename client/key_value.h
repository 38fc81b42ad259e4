#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "client/types/options.h"
#include "client/types/requests.h"

namespace kindred::client {

// All that the chat stores need of a cluster. Thread-safe, and each call blocks. Client implements it over the network,
// and its header describes the calls.
class KeyValue {
 public:
  virtual ~KeyValue() = default;

  virtual Result<Fetched> get(const Get& request, Deadline deadline) = 0;
  virtual std::vector<Result<Fetched>> get(std::span<const Get> requests, Deadline deadline) = 0;
  virtual Status put(Store request, Deadline deadline) = 0;
  virtual Status remove(const Remove& request, Deadline deadline) = 0;
  virtual Result<RangePage> range(const Range& request, Deadline deadline) = 0;
  virtual Status document_bucket(const BucketId& bucket, std::string_view kind, bool create, Deadline deadline) = 0;
  virtual Result<ClusterTime> time(Deadline deadline) = 0;
  [[nodiscard]] virtual Instant resolve(Deadline deadline) const = 0;
};

}  // namespace kindred::client
