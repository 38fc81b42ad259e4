#pragma once

#include <coroutine>
#include <memory>
#include <optional>
#include <utility>

#include "base/result.h"

// Coroutines, so that work of many steps reads from top to bottom. Key-value requests use plain callbacks, which cost
// less.
namespace kindred {

// Work that ends with a Result<T>. It starts when it is awaited or given a callback, once.
//
// A function that returns Async<T> may be a coroutine. There, `co_await` takes an Async<U> or a Result<U> and gives the
// U. If that holds an error instead, the coroutine ends with the error; attempt() prevents that. A coroutine is
// destroyed when the callback that it waits for is dropped uncalled, as happens when the node stops.
//
// Take parameters by value unless they outlive the work. Within a `co_await` expression, build no lambda or braced
// aggregate that has a destructor, since GCC 12 destroys its members twice: give it a name first.
template <typename T>
class [[nodiscard]] Async {
 public:
  class promise_type;

  // Wraps a call that takes a callback.
  explicit Async(std::function<void(Callback<T>)> start) : start_(std::move(start)) {}

  void then(Callback<T> done) && { std::exchange(start_, nullptr)(std::move(done)); }

 private:
  std::function<void(Callback<T>)> start_;
};

// Work that has ended already.
template <typename T>
Async<T> ready(Result<T> result) {
  return Async<T>([result = std::move(result)](const Callback<T>& done) mutable { done(std::move(result)); });
}

template <typename T>
class Async<T>::promise_type {
 public:
  Async get_return_object() {
    const auto handle = std::coroutine_handle<promise_type>::from_promise(*this);
    const std::shared_ptr<promise_type> frame(this, [handle](promise_type*) { handle.destroy(); });
    frame_ = frame;
    return Async([frame, handle](Callback<T> done) {
      frame->done_ = std::move(done);
      handle.resume();
    });
  }

  std::suspend_always initial_suspend() noexcept { return {}; }
  std::suspend_always final_suspend() noexcept { return {}; }
  void return_value(Result<T> result) { std::exchange(done_, nullptr)(std::move(result)); }
  void unhandled_exception() { throw; }

  template <typename U>
  auto await_transform(Async<U> work) {
    return Awaiter<U>(std::move(work));
  }
  template <typename U>
  auto await_transform(Result<U> result) {
    return Awaiter<U>(ready(std::move(result)));
  }

 private:
  template <typename U>
  class Awaiter {
   public:
    explicit Awaiter(Async<U> work) : work_(std::move(work)) {}

    [[nodiscard]] bool await_ready() const { return false; }

    // Work that succeeds at once continues without a nested call, so that a long loop cannot overflow the stack.
    bool await_suspend(std::coroutine_handle<promise_type> handle) {
      std::move(work_).then([this, handle, frame = handle.promise().frame_.lock()](Result<U> result) {
        const std::shared_ptr<promise_type> promise = frame;  // NOLINT: this callback may be destroyed while it runs.
        if (!result) return promise->return_value(result.error());
        value_.emplace(*std::move(result));
        if (suspended_) handle.resume();
      });
      suspended_ = !value_;
      return suspended_;
    }

    U await_resume() { return *std::move(value_); }

   private:
    Async<U> work_;
    std::optional<U> value_;
    bool suspended_ = false;
  };

  std::weak_ptr<promise_type> frame_;
  Callback<T> done_;
};

// The same work, whose failure is a value for the coroutine to look at.
template <typename T>
Async<Result<T>> attempt(Async<T> work) {
  return Async<Result<T>>([work = std::move(work)](Callback<Result<T>> done) mutable {
    std::move(work).then([done = std::move(done)](Result<T> result) { done(std::move(result)); });
  });
}

}  // namespace kindred
