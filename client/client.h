#pragma once

#include <future>
#include <memory>
#include <span>
#include <type_traits>

#include "base/result.h"
#include "client/blocking.h"
#include "client/types/options.h"
#include "client/types/requests.h"

namespace kindred {
class ThreadPool;
}

namespace kindred::client {

class ClusterClock;
class Transport;

// A cluster, through Riak's protobuf API. Thread-safe; a process needs one. It connects when it first has to, keeps
// its connections, sends each key to one of its owners, and moves to another node whenever that is safe.
class Client {
 public:
  explicit Client(ClientOptions options = {});

  // Finishes the asynchronous work that it has taken, so it must not run in one of that work's callbacks.
  ~Client();

  Result<Fetched> get(const Get& request, Deadline deadline = {});

  // One answer for each request, in their order. All are sent before any is waited for.
  std::vector<Result<Fetched>> get(std::span<const Get> requests, Deadline deadline = {});

  Status put(Store request, Deadline deadline = {});
  Status remove(const Remove& request, Deadline deadline = {});

  // One outcome for each request, in their order. Any of them may be sent twice, so each must be safe to repeat.
  std::vector<Status> put_all(std::vector<Store> requests, Deadline deadline = {});
  std::vector<Status> remove_all(std::vector<Remove> requests, Deadline deadline = {});

  Result<RangePage> range(const Range& request, Deadline deadline = {});

  // Gives the job's id once it is durable. ErrorCode::overload if the destination's backlog is full.
  Result<std::string> submit(Job job, Deadline deadline = {});

  Result<BucketProperties> properties(const BucketId& bucket, Deadline deadline = {});
  Status set_properties(const BucketId& bucket, const BucketProperties& changes, Deadline deadline = {});

  // ErrorCode::conflict if the bucket is for anything but that kind of chat document, and not_found if it has never
  // been used. With `create`, which needs only the grant to write, it gives the kind to a bucket that has none.
  Status document_bucket(const BucketId& bucket, std::string_view kind, bool create, Deadline deadline = {});

  // Asks a node once every `refresh_interval`, and counts on with the steady clock. Fails only if none has ever said.
  Result<ClusterTime> time(Deadline deadline = {});

  // Makes any blocking call asynchronous. `work` takes a Deadline, which counts from now and not from when its turn
  // comes, and returns a Result. `done` gets that on one of the client's threads, or ErrorCode::overload on this one.
  // Neither may throw, and what they refer to must outlive them.
  template <typename Work, typename Done>
  void async(Work work, Done done) {
    const Instant deadline = resolve({});
    if (!enqueue([work, done, deadline]() mutable { done(work(deadline)); })) {
      done(std::invoke_result_t<Work, Deadline>(Error{ErrorCode::overload, "the client's queue of calls is full"}));
    }
  }

  template <typename Work, typename Reply = std::invoke_result_t<Work, Deadline>>
  [[nodiscard]] std::future<Reply> async(Work work) {
    const auto promise = std::make_shared<std::promise<Reply>>();
    auto future = promise->get_future();
    async(std::move(work), [promise](Reply reply) { promise->set_value(std::move(reply)); });
    return future;
  }

  // For work of several calls that share one deadline.
  [[nodiscard]] Instant resolve(Deadline deadline) const { return deadline ? *deadline : from_now(timeout_); }

  // What the chat stores stand on.
  [[nodiscard]] chat::KeyValue& key_value() { return key_value_; }

 private:
  bool enqueue(std::function<void()> task);

  BlockingKeyValue key_value_{*this};
  Duration timeout_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<ClusterClock> clock_;
  std::unique_ptr<ThreadPool> queue_;  // Last, so that it drains while the rest is whole.
};

}  // namespace kindred::client
