#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "client/detail/endpoint.h"
#include "ring/key.h"

namespace kindred::riak {
class ClusterMapResp;
}

namespace kindred::client {

// Knows the members and who owns what, and so whom to ask. Thread-safe.
class Router {
 public:
  using Endpoints = std::vector<std::shared_ptr<Endpoint>>;

  // Both must outlive it. Addresses among the options that are malformed are left out.
  Router(const ClientOptions& options, const Dialer& dialer);

  // Every known node, best first: those that answer, then the key's owners, then those on this machine. The rest take
  // turns.
  [[nodiscard]] Endpoints candidates(const std::optional<ObjectKey>& key);

  // The connections to a member that has gone close as their calls end.
  void learn(const riak::ClusterMapResp& reply);

 private:
  struct Map;

  [[nodiscard]] std::shared_ptr<const Map> map();
  [[nodiscard]] std::shared_ptr<Endpoint> endpoint_at(const std::string& address, const Map& known) const;

  const ClientOptions& options_;
  const Dialer& dialer_;
  std::atomic<std::size_t> turn_;
  std::mutex mutex_;
  std::shared_ptr<const Map> map_;
};

}  // namespace kindred::client
