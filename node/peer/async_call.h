#pragma once

#include "node/peer/rpc.h"
#include "node/runtime/coroutine.h"

namespace kindred {

// Rpc::call() for a coroutine.
template <typename Request>
Async<typename Request::Reply> async_call(Rpc& rpc, Target to, Request request, Duration timeout = kCallTimeout) {
  using Reply = typename Request::Reply;
  return Async<Reply>([&rpc, to, request = std::move(request), timeout](Callback<Reply> done) {
    rpc.call(to, request, std::move(done), timeout);
  });
}

// Sends the request to all of the targets at once, and gives each one's reply or failure, in order.
template <typename Request, typename Reply = typename Request::Reply>
Async<std::vector<Result<Reply>>> call_each(Rpc& rpc, std::vector<Target> targets, Request request,
                                            Duration timeout = kCallTimeout) {
  using Replies = std::vector<Result<Reply>>;
  return Async<Replies>(
      [&rpc, targets = std::move(targets), request = std::move(request), timeout](Callback<Replies> done) {
        const auto ask = [&rpc, targets, request, timeout](std::size_t index, Callback<Reply> reply) {
          rpc.call(targets[index], request, std::move(reply), timeout);
        };
        gather<Reply>(targets.size(), ask, std::move(done));
      });
}

}  // namespace kindred
