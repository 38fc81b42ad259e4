#pragma once

#include "chat/store/channels.h"
#include "client/document_store.h"

namespace kindred::client {

using chat::HistoryOptions;
using chat::kHistoryProperties;

// The blocking form of chat::Channels, whose header describes each call. Thread-safe. The client must outlive it.
class HistoryStore {
 public:
  using Page = chat::Channels::Page;

  explicit HistoryStore(Client& client, HistoryOptions options = {})
      : client_(client),
        memory_(options.server_number.value_or(client.key_value().random())),
        channels_(client.key_value(), memory_, std::move(options)) {}

  [[nodiscard]] chat::MessageId next_id(Deadline deadline = {}) {
    return *finish(channels_.next_id(client_.resolve(deadline)));
  }

  Result<chat::MessageId> post(const std::string& channel, std::string_view author, std::string_view text,
                               Deadline deadline = {}) {
    return finish(channels_.post(channel, author, text, client_.resolve(deadline)));
  }

  Status post_as(const std::string& channel, chat::MessageId id, std::string_view author, std::string_view text,
                 Deadline deadline = {}) {
    return finish(channels_.post_as(channel, id, author, text, client_.resolve(deadline)));
  }

  Status edit(const std::string& channel, chat::MessageId id, std::string_view text, Deadline deadline = {}) {
    return finish(channels_.edit(channel, id, text, client_.resolve(deadline)));
  }

  Status remove(const std::string& channel, chat::MessageId id, Deadline deadline = {}) {
    return finish(channels_.remove(channel, id, client_.resolve(deadline)));
  }

  Result<Page> latest(const std::string& channel, std::size_t count, Deadline deadline = {}) {
    return finish(channels_.latest(channel, count, client_.resolve(deadline)));
  }

  Result<Page> before(const std::string& channel, chat::MessageId id, std::size_t count, Deadline deadline = {}) {
    return finish(channels_.before(channel, id, count, client_.resolve(deadline)));
  }

  Result<Page> after(const std::string& channel, chat::MessageId id, std::size_t count, Deadline deadline = {}) {
    return finish(channels_.after(channel, id, count, client_.resolve(deadline)));
  }

  Result<Page> around(const std::string& channel, chat::MessageId id, std::size_t count, Deadline deadline = {}) {
    return finish(channels_.around(channel, id, count, client_.resolve(deadline)));
  }

 private:
  Client& client_;
  chat::ChannelMemory memory_;
  chat::Channels channels_;
};

}  // namespace kindred::client
