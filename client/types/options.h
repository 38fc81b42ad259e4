#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace kindred::client {

// How to reach a secured cluster. With any of it set, every connection uses TLS and checks the node's certificate.
struct Security {
  std::string user;
  std::string password;
  std::string ca_file;  // PEM. Empty for the system's authorities.

  [[nodiscard]] bool is_on() const { return !user.empty() || !password.empty() || !ca_file.empty(); }
};

struct ClientOptions {
  // Protobuf addresses, as HOST:PORT. One that answers is enough to learn the rest.
  std::vector<std::string> nodes = {"127.0.0.1:8087"};

  Security security;

  // If false, only `nodes` are ever used: for a cluster behind a proxy.
  bool learn_members = true;
  Duration refresh_interval = std::chrono::seconds(5);

  // For a call that is given no deadline, retries included.
  Duration timeout = std::chrono::seconds(10);

  // How long a silent node is waited for while another could be asked.
  Duration attempt_timeout = std::chrono::seconds(1);

  std::size_t idle_connections = 32;  // Kept for each node.
  std::size_t max_reply_bytes = std::size_t{256} << 20;

  // For asynchronous calls. Past the queue's length they fail with ErrorCode::overload.
  std::size_t threads = 8;
  std::size_t max_queued = 10'000;
};

// When a call must have returned. Empty for ClientOptions::timeout from its start.
using Deadline = std::optional<Instant>;

[[nodiscard]] inline Instant from_now(Duration wait = {}) {
  return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()) + wait;
}

[[nodiscard]] inline WallTime wall_clock() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

}  // namespace kindred::client
