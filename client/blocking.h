#pragma once

#include "chat/store/key_value.h"

namespace kindred::client {

class Client;

// What the chat stores see of a Client. Each call blocks, so a store's coroutine never has to wait. Thread-safe.
class BlockingKeyValue : public chat::KeyValue {
 public:
  explicit BlockingKeyValue(Client& client) : client_(client) {}

  Async<chat::Fetched> get(chat::Get request, Instant deadline) override;
  Async<std::vector<Result<chat::Fetched>>> get_all(std::vector<chat::Get> requests, Instant deadline) override;
  Async<Ok> put(chat::Store request, Instant deadline) override;
  Async<Ok> remove(chat::Remove request, Instant deadline) override;
  Async<std::vector<Status>> put_all(std::vector<chat::Store> requests, Instant deadline) override;
  Async<std::vector<Status>> remove_all(std::vector<chat::Remove> requests, Instant deadline) override;
  Async<chat::RangePage> range(chat::Range request, Instant deadline) override;
  Async<Ok> document_bucket(BucketId bucket, std::string kind, bool create, Instant deadline) override;
  Async<chat::ClusterTime> time(Instant deadline) override;
  [[nodiscard]] Instant now() const override;
  [[nodiscard]] std::uint64_t random() override;

 private:
  Client& client_;
};

// Runs a call of a store that stands on a BlockingKeyValue to its end.
template <typename T>
Result<T> finish(Async<T> call) {
  std::optional<Result<T>> result;
  std::move(call).then([&](Result<T> outcome) { result.emplace(std::move(outcome)); });
  return std::move(result).value();
}

}  // namespace kindred::client
