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

}  // namespace kindred
