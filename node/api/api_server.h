#pragma once

#include <memory>
#include <vector>

#include "base/address.h"
#include "base/result.h"
#include "node/api/routes.h"
#include "node/api/security/options.h"

namespace boost::asio {
class io_context;
}

namespace kindred {

class Node;

// A node's protobuf and HTTP ports. Connections are dealt to its shards in turn.
class ApiServer {
 public:
  // `loops` has what each shard's loop runs, and none may be running
  // yet. They must be stopped, and their handlers dropped, before the server is destroyed.
  static Result<std::unique_ptr<ApiServer>> listen(Node& node, std::vector<boost::asio::io_context*> loops,
                                                   const Address& pb, const Address& http, Routes routes,
                                                   SecurityOptions security);

  virtual ~ApiServer() = default;
};

}  // namespace kindred
