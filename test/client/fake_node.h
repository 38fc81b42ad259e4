#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <functional>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

#include "proto/riak/frame.h"

namespace kindred::client {

// A server on a free loopback port whose every answer the test decides.
class FakeNode {
 public:
  // Gives the bytes to send back, which may be none; or nothing, to hang up. Calls do not overlap.
  using Answer = std::function<std::optional<std::string>(const riak::Frame&)>;

  explicit FakeNode(Answer answer) : answer_(std::move(answer)), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in local{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* name = reinterpret_cast<sockaddr*>(&local);
    socklen_t size = sizeof local;
    if (bind(listener_, name, size) != 0 || listen(listener_, 64) != 0 || getsockname(listener_, name, &size) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    address_ = "127.0.0.1:" + std::to_string(ntohs(local.sin_port));
    acceptor_ = std::thread([this] {
      for (int peer = 0; (peer = accept(listener_, nullptr, nullptr)) >= 0;) {
        const std::lock_guard lock(mutex_);
        peers_.push_back(peer);
        servers_.emplace_back([this, peer] { serve(peer); });
      }
    });
  }

  ~FakeNode() {
    shutdown(listener_, SHUT_RDWR);
    acceptor_.join();
    for (const int peer : peers_) shutdown(peer, SHUT_RDWR);
    for (std::thread& server : servers_) server.join();
    for (const int peer : peers_) close(peer);
    close(listener_);
  }

  [[nodiscard]] const std::string& address() const { return address_; }

  std::size_t connections() {
    const std::lock_guard lock(mutex_);
    return peers_.size();
  }

  std::size_t received(riak::Code code) {
    const std::lock_guard lock(mutex_);
    return std::ranges::count(received_, code);
  }

 private:
  void serve(int peer) {
    riak::FrameReader reader(1 << 20);
    for (;;) {
      const std::span<char> space = reader.space();
      const ssize_t size = recv(peer, space.data(), space.size(), 0);
      if (size <= 0) return;
      reader.commit(size);
      for (auto frame = reader.next(); frame && *frame; frame = reader.next()) {
        const std::lock_guard lock(mutex_);
        received_.push_back((*frame)->code);
        const auto reply = answer_(**frame);
        reply ? send(peer, reply->data(), reply->size(), MSG_NOSIGNAL) : shutdown(peer, SHUT_RDWR);
      }
    }
  }

  Answer answer_;
  int listener_;
  std::string address_;
  std::mutex mutex_;
  std::vector<riak::Code> received_;
  std::vector<int> peers_;
  std::vector<std::thread> servers_;
  std::thread acceptor_;
};

inline std::string reply_of(riak::Code code, const google::protobuf::MessageLite* body = nullptr) {
  std::string bytes;
  body != nullptr ? riak::append_frame(bytes, code, *body) : riak::append_frame(bytes, code);
  return bytes;
}

inline std::string refusal(ErrorCode code) {
  std::string bytes;
  riak::append_error(bytes, {code, "refused"}, true);
  return bytes;
}

template <typename Message>
Message message_in(const riak::Frame& frame) {
  Message message;
  if (!riak::parse(frame.body, message)) throw std::runtime_error("the client sent a malformed message");
  return message;
}

}  // namespace kindred::client
