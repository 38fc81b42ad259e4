#include "client/detail/dialer.h"

#include "base/text.h"
#include "proto/riak/core.pb.h"

namespace kindred::client {
namespace {

// Riak's errors have no codes. Any but this one are about that node, and another may do better.
constexpr std::string_view kLoginRefused = "Authentication failed";

Status ask(Connection& connection, std::string_view request, riak::Code expected, Instant deadline) {
  if (Status sent = connection.send(request, deadline); !sent) return sent;
  const Result<riak::Frame> reply = connection.receive(deadline);
  if (!reply) return reply.error();
  if (reply->code == expected) return Ok{};
  const std::string said = riak::parse_error(reply->body).message;
  return connection.failure(printable(said),
                            said.starts_with(kLoginRefused) ? ErrorCode::forbidden : ErrorCode::unavailable);
}

}  // namespace

Dialer::Dialer(const ClientOptions& options, MakeTlsContext make_tls_context)
    : security_(options.security), max_reply_bytes_(options.max_reply_bytes) {
  if (security_.is_on()) tls_ = make_tls_context(security_.ca_file);
}

Status Dialer::status() const { return !tls_ || *tls_ ? Status(Ok{}) : tls_->error(); }

Result<std::unique_ptr<Connection>> Dialer::open(const Address& address, Instant deadline) const {
  if (Status usable = status(); !usable) return usable.error();
  auto connection = Connection::open(address, max_reply_bytes_, deadline);
  if (!connection || !tls_) return connection;
  if (Status welcome = log_in(**connection, deadline); !welcome) return welcome.error();
  return connection;
}

Status Dialer::log_in(Connection& connection, Instant deadline) const {
  std::string frame;
  riak::append_frame(frame, riak::Code::start_tls);
  if (Status agreed = ask(connection, frame, riak::Code::start_tls, deadline); !agreed) return agreed;
  if (Status secured = connection.start_tls(**tls_, deadline); !secured) return secured;
  riak::RpbAuthReq request;
  request.set_user(security_.user);
  request.set_password(security_.password);
  frame.clear();
  riak::append_frame(frame, riak::Code::auth_req, request);
  return ask(connection, frame, riak::Code::auth_resp, deadline);
}

}  // namespace kindred::client
