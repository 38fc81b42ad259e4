#include "client/blocking.h"

#include "chat/document.h"
#include "client/client.h"
#include "client/detail/random.h"

namespace kindred::client {

Async<Fetched> BlockingKeyValue::get(Get request, Instant deadline) { return ready(client_.get(request, deadline)); }

Async<std::vector<Result<Fetched>>> BlockingKeyValue::get_all(std::vector<Get> requests, Instant deadline) {
  return ready<std::vector<Result<Fetched>>>(client_.get(requests, deadline));
}

Async<Ok> BlockingKeyValue::put(Store request, Instant deadline) {
  return ready(client_.put(std::move(request), deadline));
}

Async<Ok> BlockingKeyValue::remove(Remove request, Instant deadline) {
  return ready(client_.remove(request, deadline));
}

Async<std::vector<Status>> BlockingKeyValue::put_all(std::vector<Store> requests, Instant deadline) {
  return ready<std::vector<Status>>(client_.put_all(std::move(requests), deadline));
}

Async<std::vector<Status>> BlockingKeyValue::remove_all(std::vector<Remove> requests, Instant deadline) {
  return ready<std::vector<Status>>(client_.remove_all(std::move(requests), deadline));
}

Async<RangePage> BlockingKeyValue::range(Range request, Instant deadline) {
  return ready(client_.range(request, deadline));
}

Async<Ok> BlockingKeyValue::document_bucket(BucketId bucket, std::string kind, bool create, Instant deadline) {
  return ready(client_.document_bucket(bucket, kind, create, deadline));
}

Async<ClusterTime> BlockingKeyValue::time(Instant deadline) {
  const Result<ClusterTime> told = client_.time(deadline);
  return ready<ClusterTime>(told ? *told : ClusterTime{chat::kNever, wall_clock()});
}

Instant BlockingKeyValue::now() const { return from_now(); }

std::uint64_t BlockingKeyValue::random() { return random_number(); }

}  // namespace kindred::client
