#include "host/local_peers.h"

#include "base/ascii.h"
#include "host/hang_up.h"

namespace kindred {

// Only a node with logins trusts no more than its own user. A cluster that it took for a source would let that
// cluster's clients write here without a login, so a source must prove a key.
LocalPeers::LocalPeers(AsioLoop& loop, Log& log, zmq::context_t& context, zmq::socket_t& inbound, std::uint16_t port,
                       LocalTrust trust, Task catch_up)
    : loop_(loop),
      log_(log),
      port_(port),
      catch_up_(std::move(catch_up)),
      rights_{.source = trust != LocalTrust::own_user},
      zap_(loop.io_context(), context, inbound, [this](const auto& applicant) { return label_for(applicant); }),
      users_(loop, trust) {}

void LocalPeers::note_accepted(int descriptor) {
  latest_[descriptor] = {.number = ++accepted_};
  users_.check(descriptor, [this, descriptor, number = accepted_](const Status& trusted) {
    Accepted& connection = latest_[descriptor];
    if (connection.number != number) return;
    connection.trusted = static_cast<bool>(trusted);
    if (!trusted) turn_away(descriptor, trusted.error());
  });
}

// With no host, the connection was reset before ZeroMQ looked at it. ZeroMQ then notes no descriptor for it, and would
// pass on one that the peer made up.
std::optional<std::string> LocalPeers::label_for(const ZapHandler::Applicant& applicant) {
  if (applicant.host.empty()) return std::nullopt;
  catch_up_();
  return std::to_string(accepted_);
}

const PeerRights* LocalPeers::rights_of(zmq::message_t& message) const {
  if (users_.trust() == LocalTrust::anybody) return &rights_;
  const auto connection = latest_.find(zmq_msg_get(message.handle(), ZMQ_SRCFD));
  if (connection == latest_.end() || !connection->second.trusted) return nullptr;
  const std::uint64_t label = parse_integer<std::uint64_t>(ZapHandler::label_of(message)).value_or(0);
  return connection->second.number <= label ? &rights_ : nullptr;
}

// A connection that is closed already, as a probe's is, is not worth a warning.
void LocalPeers::turn_away(int descriptor, const Error& why) {
  hang_up(port_, descriptor);
  if (why.code == ErrorCode::unavailable || !refusals_.is_due(why.message, loop_.now())) return;
  log_.warning("refused a peer, since this node has no --link-key and {}", why.message);
}

}  // namespace kindred
