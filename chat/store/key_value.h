#pragma once

#include <string_view>
#include <vector>

#include "base/coroutine.h"
#include "chat/store/requests.h"

// The chat stores are coroutines over KeyValue, so that the client library and a node run the same code. The library
// answers each call at once, by blocking. A node answers later, and continues on another thread once the documents are
// large. So a store's code:
// - reaches the cluster, clocks and randomness only through KeyValue;
// - awaits each call before it makes the next, and holds no lock meanwhile;
// - may take parameters by reference, since its caller awaits it in the expression that calls it.
namespace kindred::chat {

// All that the chat stores need of a cluster. client/client.h describes the calls.
class KeyValue {
 public:
  virtual ~KeyValue() = default;

  virtual Async<Fetched> get(Get request, Instant deadline) = 0;
  virtual Async<std::vector<Result<Fetched>>> get_all(std::vector<Get> requests, Instant deadline) = 0;
  virtual Async<Ok> put(Store request, Instant deadline) = 0;
  virtual Async<Ok> remove(Remove request, Instant deadline) = 0;

  // These make their requests at once, and give an outcome for each. Every request must be safe to repeat.
  virtual Async<std::vector<Status>> put_all(std::vector<Store> requests, Instant deadline) = 0;
  virtual Async<std::vector<Status>> remove_all(std::vector<Remove> requests, Instant deadline) = 0;

  virtual Async<RangePage> range(Range request, Instant deadline) = 0;
  virtual Async<Ok> document_bucket(BucketId bucket, std::string kind, bool create, Instant deadline) = 0;

  // Never fails. While the cluster's time is unknown, changes are stamped by the local clock and nothing has expired.
  virtual Async<ClusterTime> time(Instant deadline) = 0;

  [[nodiscard]] virtual Instant now() const = 0;
  [[nodiscard]] virtual std::uint64_t random() = 0;

  // The deadline for a step that must leave time for those after it.
  [[nodiscard]] Instant halfway_to(Instant deadline) const { return now() + (deadline - now()) / 2; }
};

}  // namespace kindred::chat
