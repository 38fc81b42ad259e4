#include "node/api/pb/messages.h"
#include "node/api/routes.h"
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
  exchange->fail({ErrorCode::unsupported, "Security not enabled; STARTTLS not allowed."});
}

}  // namespace

void add_connection_messages(Router& messages) {
  messages.add(Code::ping_req, Access::open, ping);
  messages.add(Code::get_client_id_req, Access::open, get_client_id);
  messages.add(Code::set_client_id_req, Access::open, decoded(set_client_id));
  messages.add(Code::get_server_info_req, Access::open, get_server_info);
  messages.add(Code::start_tls, Access::open, start_tls);
}

}  // namespace kindred::pb
