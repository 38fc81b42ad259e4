#pragma once

#include <memory>

#include "api/request_memory.h"
#include "api/security/caller.h"
#include "api/security/certificate.h"
#include "api/session.h"
#include "api/wire.h"

namespace kindred {

// What all of a node's connections share.
struct Commons {
  Certificate certificate;

  // Two, so that a request of a few pages never waits behind uploads.
  RequestMemory for_small_requests;
  RequestMemory for_large_requests;
};

enum class TlsStart {
  on_request,  // When the session calls Channel::start_tls().
  at_once,     // If the client's first byte is TLS's. If not, the session gets to tell it so.
};

// Serves a client until it goes. Call it on the shard's loop, which the socket must belong to.
void serve_connection(Wire::Socket socket, std::unique_ptr<Session> session, Caller caller, TlsStart tls_start,
                      ShardContext& shard, Commons& commons);

}  // namespace kindred
