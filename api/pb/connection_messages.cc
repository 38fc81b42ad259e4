#include "api/pb/messages.h"
#include "api/pb/routes.h"
#include "api/security/caller.h"
#include "node/service/service.h"
#include "proto/riak/core.pb.h"

namespace kindred::pb {
namespace {

using riak::Code;

void ping(const ExchangePtr& exchange, std::string_view /*body*/) { exchange->reply(Code::ping_resp); }

void get_client_id(const ExchangePtr& exchange, std::string_view /*body*/) {
  riak::RpbGetClientIdResp reply;
  reply.set_client_id(exchange->client_id());
  exchange->reply(Code::get_client_id_resp, reply);
}

void set_client_id(const ExchangePtr& exchange, riak::RpbSetClientIdReq& request) {
  constexpr std::size_t kLongest = 1024;
  if (request.client_id().size() > kLongest) {
    return exchange->fail({ErrorCode::too_large, fmt::format("a client id may be up to {} bytes long", kLongest)});
  }
  exchange->client_id() = request.client_id();
  exchange->reply(Code::set_client_id_resp);
}

void get_server_info(const ExchangePtr& exchange, std::string_view /*body*/) {
  riak::RpbGetServerInfoResp reply;
  reply.set_node(exchange->service().shard().options.name);
  reply.set_server_version(std::string(kRiakVersion));
  exchange->reply(Code::get_server_info_resp, reply);
}

void start_tls(const ExchangePtr& exchange, std::string_view /*body*/) {
  const Caller& caller = exchange->caller();
  if (!caller.must_log_in())
    return exchange->fail({ErrorCode::unsupported, "Security not enabled; STARTTLS not allowed."});
  if (caller.is_encrypted()) return exchange->fail({ErrorCode::invalid, "this connection has TLS already"});
  exchange->reply_and_start_tls(Code::start_tls);
}

void authenticate(const ExchangePtr& exchange, std::string_view body) {
  if (!exchange->caller().must_log_in()) {
    return exchange->fail({ErrorCode::unsupported, "Unknown message code: 253"});  // As Riak says it.
  }
  riak::RpbAuthReq request;
  if (!riak::parse(body, request)) return exchange->fail({ErrorCode::invalid, "a login needs a user and a password"});
  exchange->caller().log_in({request.user(), request.password()}, acknowledging(exchange, Code::auth_resp));
}

}  // namespace

void add_connection_messages(Router& messages) {
  messages.add(Code::ping_req, Access::open, ping);
  messages.add(Code::get_client_id_req, Access::user, get_client_id);
  messages.add(Code::set_client_id_req, Access::user, decoded(set_client_id));
  messages.add(Code::get_server_info_req, Access::user, get_server_info);
  messages.add(Code::start_tls, Access::open, start_tls);
  messages.add(Code::auth_req, Access::open, authenticate);
}

}  // namespace kindred::pb
