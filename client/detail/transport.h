#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "client/detail/router.h"

namespace kindred::client {

// When a call may go to another node.
enum class Retry {
  always,
  if_unseen,  // Only if it was never sent, or was refused unread.
};

struct Call {
  std::string frame;
  riak::Code reply_code{};
  std::optional<ObjectKey> key;  // Whose owners to prefer.
  Retry retry = Retry::always;
};

// Gets a call's reply from whichever node can give it, and gives the reply's body. Thread-safe.
class Transport {
 public:
  explicit Transport(ClientOptions options);

  Result<std::string> call(const Call& call, Instant deadline);

  // Pipelined. Every call must be safe to repeat.
  std::vector<Result<std::string>> call_all(std::span<const Call> calls, Instant deadline);

 private:
  struct Attempt {
    Result<std::string> body;
    bool may_retry = false;
  };
  using Answers = std::span<std::optional<Result<std::string>>>;

  Attempt attempt(Endpoint& node, const Call& call, Instant attempt_deadline, Instant deadline);

  // Leaves an answer empty where another node might do better.
  void pipeline(std::span<const Call> calls, Answers answers, Instant deadline);

  void note_failure(Endpoint& node);

  // The map is fetched on a thread of its own, so that no call waits for it.
  void refresh_if_due();
  void refresh();

  const ClientOptions options_;
  const Dialer dialer_;
  const Status usable_;  // An error if the options are invalid.
  Router router_;
  std::atomic<Instant> refresh_due_{};
  ThreadPool refresher_{"kindred-layout", 1, 1};  // Last, so that it stops before the rest is destroyed.
};

}  // namespace kindred::client
